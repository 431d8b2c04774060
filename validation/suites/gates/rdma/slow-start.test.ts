import { expect, it } from "vitest";
import { rdmaGate } from "../pool-gates.js";
import { measure } from "../simulated.fixture.js";

const isRound = (line) => line.includes("/write ");
const countRounds = ({ cluster }, nodes) => cluster.commands.filter(isRound).length / nodes;

/** Holds back each command of a round for as many seconds as `findDelay` gives for its turn, counted from 0. */
const delaying = (findDelay) => (cluster) => {
  const exec = cluster.exec.bind(cluster);
  let turn = 0;
  cluster.exec = async (pod, argv) => {
    if (isRound(argv.join(" "))) await new Promise((resolve) => setTimeout(resolve, 1000 * findDelay(turn++)));
    return exec(pod, argv);
  };
};

it("needs no extra round where a round's commands take a minute to start, one after another", async () => {
  const nodes = 22;
  const result = await measure([rdmaGate], { nodes, prepare: delaying((turn) => 3 * (turn % nodes)) });
  expect([result.outcome, countRounds(result, nodes)]).toEqual([{}, 3]);
});

it.each([
  ["server", 0, 70],
  ["client", 1, 70],
  ["server", 0, 30],
])("runs a pair again whose %s started too late (turn %i, %i s)", async (_, late, seconds) => {
  const result = await measure([rdmaGate], { prepare: delaying((turn) => (turn === late ? seconds : 0)) });
  expect([result.outcome, countRounds(result, 2)]).toEqual([{}, 4]);
});

it("tries only once more where the ends never meet, and blames no node", async () => {
  const result = await measure([rdmaGate], { prepare: delaying((turn) => 70 * (turn % 2)) });
  expect([result.outcome["rdma-bandwidth"], result.culprits, countRounds(result, 2)]).toEqual(["inconclusive", [], 6]);
  expect(result.told).toContain("started too far apart, or the pod network is blocked");
});
