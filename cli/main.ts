#!/usr/bin/env node
import { CommanderError } from "commander";
import { keepHeapSmall } from "../platform/heap.js";
import { InputError, errorText, type InputProblem } from "../platform/input-error.js";
import { EXIT, printResult, progress } from "./output.js";
import { buildProgram } from "./program.js";

const given = process.argv.slice(2);
const own = given.includes("--") ? given.slice(0, given.indexOf("--")) : given;
const json = own.includes("--json");
// `--json` belongs to the command, but people also put it first.
const args = given[0] === "--json" && given[1] ? [given[1], "--json", ...given.slice(2)] : given;

function exitWith(code: number, errors: InputProblem[]): void {
  if (json) printResult({ json }, { errors }, String);
  process.exitCode = code;
}

// A reader such as `head` may close the pipe early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

keepHeapSmall();
try {
  await (await buildProgram(args[0])).parseAsync(args, { from: "user" });
} catch (error) {
  if (error instanceof CommanderError) {
    // Commander has already printed the help or the mistake.
    if (error.exitCode !== 0) exitWith(EXIT.badInput, [{ path: "command line", message: error.message }]);
  } else if (error instanceof InputError) {
    progress(error.message);
    exitWith(EXIT.badInput, error.errors);
  } else {
    progress(process.env.LLMD_GKE_DEBUG && error instanceof Error ? String(error.stack) : `error: ${errorText(error)}`);
    exitWith(EXIT.failed, [{ path: "", message: errorText(error) }]);
  }
}
