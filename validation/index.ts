export { judgeFolder } from "./evidence/reader.js";
export { ApiError, type Cluster } from "./gather/cluster.js";
export { connect } from "./gather/connect.js";
export type * from "./report/types.js";
export { checkCluster, type CheckOptions } from "./run/check.js";
export { checkOptionsOf } from "./run/stack.js";
export type { Level, Pool, Settings, Waiver } from "./run/stage.js";
