// Outlives a sandbox that is killed outright, and cleans up after it. Arguments: the folders to remove.
// Each line of input lists the processes that the sandbox has running; the input ends when the sandbox does.
import { rmSync } from "node:fs";
import { createInterface } from "node:readline";
import { killFamilies } from "./process-tree.js";

let running = "";
for await (const line of createInterface({ input: process.stdin })) running = line;
await killFamilies(running.split(" ").filter(Boolean).map(Number));
for (const dir of process.argv.slice(2)) rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
