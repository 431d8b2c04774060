import { randomUUID } from "node:crypto";
import { notFound } from "../http/api-error.js";
import { route, type Call, type Route } from "../http/route.js";
import type { Json } from "../json.js";
import { computeLink } from "../locations.js";
import type { CloudState } from "../state.js";

export const SCOPES = { global: "global", regions: "regions/{location}", zones: "zones/{location}" };

/** An operation on the resource at `path` that has already finished, so that no client waits. */
export function finishedOperation(state: CloudState, operationType: string, path: string): Json {
  const segments = path.split("/");
  const scope = segments.slice(0, segments[2] === "global" ? 3 : 4).join("/");
  const name = `operation-${randomUUID()}`;
  const operation = {
    kind: "compute#operation",
    name,
    operationType,
    status: "DONE",
    progress: 100,
    targetLink: computeLink(path),
    selfLink: computeLink(`${scope}/operations/${name}`),
    ...(segments[2] === "regions" && { region: computeLink(scope) }),
    ...(segments[2] === "zones" && { zone: computeLink(scope) }),
  };
  state.operations.set(name, operation);
  return operation;
}

export function operationRoutes(state: CloudState): Route[] {
  const get = ({ param, path }: Call) => {
    const operation = state.operations.get(param("name"));
    if (!operation) throw notFound(`The resource '${path}' was not found`);
    return operation;
  };
  return Object.entries(SCOPES).flatMap(([scope, path]) => {
    const permission = `compute.${scope.replace(/s$/, "")}Operations.get`;
    return [
      route(`GET projects/{project}/${path}/operations/{name}`, permission, get),
      route(`POST projects/{project}/${path}/operations/{name}/wait`, permission, get),
    ];
  });
}
