import { expect, test } from "vitest";
import { kvClientCommand } from "./command.js";
import { parseKvTransfer } from "./parse.js";

const line = (event) => `KV-TRANSFER ${JSON.stringify(event)}\n`;
const plan = line({ event: "plan", operation: "READ", memory: "gpu", layers: 2, blocks: 2, blockBytes: [8, 16] });
const row = (blockBytes, wrongBlocks = 0) =>
  line({ event: "row", blockBytes, transfers: 3, gigabytesPerSecond: 40, millisecondsPerTransfer: 1, wrongBlocks });
const done = line({ event: "done" });

test("a whole run is verified", () => {
  expect(parseKvTransfer(`${plan}| ucx |\n${row(8)}${row(16)}${done}`)).toMatchObject({
    verified: true,
    rows: [{}, {}],
  });
});

test.each([
  ["a wrong block", plan + row(8) + row(16, 1) + done],
  ["a missing size", plan + row(8) + done],
  ["a cut-off row", `${plan}${row(8)}KV-TRANSFER {"event":"row"}\n${done}`],
  ["no end", plan + row(8) + row(16)],
  ["the server's output", line({ event: "listening", port: 1 }) + done],
])("%s is not verified", (_, output) => {
  expect(parseKvTransfer(output).verified).toBe(false);
});

test("other text is not recognised", () => {
  expect(parseKvTransfer("python3: not found")).toBeUndefined();
});

test("the command fits in a URL that proxies accept", () => {
  const url = kvClientCommand({ host: "10.0.0.1" }).map((word) => `command=${encodeURIComponent(word)}`);
  expect(url.join("&").length).toBeLessThan(7000);
});
