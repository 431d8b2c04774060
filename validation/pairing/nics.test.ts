import * as fc from "fast-check";
import { expect, test } from "vitest";
import { scheduledRound } from "./nics.js";
import { orderStarts } from "./start-order.js";

function allRounds(size, rails, isolatedRails, level) {
  const fleet = { nodes: Array.from({ length: size }, (_, index) => `n${index}`), rails, isolatedRails };
  const rounds = [];
  for (let pairs; (pairs = scheduledRound(fleet, rounds.length, level));) rounds.push(pairs);
  return rounds;
}

const forFleets = (property) =>
  fc.assert(fc.property(fc.integer({ min: 2, max: 41 }), fc.constantFrom(1, 2, 4, 8), fc.boolean(), property), {
    seed: 7,
    numRuns: 60,
  });

test("no round uses a NIC twice, pairs a node with itself, or crosses isolated rails", async () => {
  await forFleets((size, rails, isolated) => {
    for (const round of allRounds(size, rails, isolated, "full")) {
      const ends = round.flatMap(({ client, server }) => [client, server]).map(({ node, rail }) => `${node}/${rail}`);
      expect(new Set(ends).size).toBe(ends.length);
      const wrong = ({ client, server }) => client.node === server.node || (isolated && client.rail !== server.rail);
      expect(round.filter(wrong)).toEqual([]);
    }
  });
});

test("full adds N - 1 rounds, or N when odd, which cover every node pair on every rail", async () => {
  await forFleets((size, rails, isolated) => {
    const added = allRounds(size, rails, isolated, "full").slice(3);
    expect(added).toHaveLength(size % 2 === 0 ? size - 1 : size);
    const met = added.flat().map(({ client, server }) => `${[client.node, server.node].sort()}/${client.rail}`);
    expect(new Set(met).size).toBe((rails * size * (size - 1)) / 2);
  });
});

test.each([2, 7, 146, 719, 720, 722])("each of %i nodes starts once in a round, close to its partners", (size) => {
  for (const pairs of [false, true].flatMap((isolated) => allRounds(size, 8, isolated, "standard"))) {
    const order = orderStarts(pairs);
    const nodes = new Set(pairs.flatMap(({ client, server }) => [client.node, server.node]));
    expect(order.toSorted()).toEqual([...nodes].sort());
    const turns = new Map(order.map((node, turn) => [node, turn]));
    const gaps = pairs.map(({ client, server }) => Math.abs(turns.get(client.node) - turns.get(server.node)));
    expect(Math.max(...gaps)).toBeLessThanOrEqual(8);
  }
});

test("a lone node has no round", () => {
  expect(allRounds(1, 8, false, "full")).toEqual([]);
});
