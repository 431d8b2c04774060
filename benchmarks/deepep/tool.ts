import type { Ran } from "../exec.js";
import { lastLine, readSections, whyUnfinished, type Section } from "../script.js";
import {
  agree,
  CORRUPTION_FIX,
  failed,
  runBoth,
  SIDES,
  unmeasured,
  type Link,
  type Reading,
  type Side,
  type Tool,
} from "../tool.js";
import { deepEpCommand, RANK_SECONDS, rankLabel } from "./command.js";
import { parseRank } from "./parse.js";

type Rank = ReturnType<typeof parseRank> & { side: Side; place: string; output: string; section: Section | undefined };

const IMAGE_FIX =
  "Set llmd-gke:images.serving to the model servers' image. It needs DeepEP, and a CUDA that the driver runs.";
const TOO_NEW_FIX =
  "DeepEP 2.5 has dropped the NVSHMEM kernels that this check runs. Set llmd-gke:images.serving to an image with DeepEP 2.0 or older.";
const IBGDA_FIX =
  "Let pods in llmd-gke-probes be privileged, or load the driver with PeerMappingOverride=1. If other nodes pass, run `llmd-gke node repair NAME` for this one.";
const BROKEN_FIX =
  "If it fails between all nodes, set llmd-gke:images.serving to an image whose DeepEP runs on RoCE. Otherwise run `llmd-gke node repair NAME`.";

const TIMED_OUT = 124;
/** What gloo says when another rank has died. */
const ECHO = /Connection (closed|reset) by peer|Timed out waiting/i;
/** The image's DeepEP takes other arguments than the script gives. */
const OTHER_API = /^(TypeError|AttributeError)\b/;
const TOO_NEW = /cannot import name 'Buffer' from 'deep_ep'/;

function readRanks(outputs: Record<Side, Ran>, link: Link, gpus: number): Rank[] {
  return SIDES.flatMap((side) => {
    const sections = readSections(outputs[side].stdout);
    return Array.from({ length: gpus }, (_, gpu) => {
      const section = sections.get(rankLabel(gpu));
      const output = section?.output ?? "";
      return {
        ...parseRank(output),
        side,
        section,
        output,
        place: `GPU ${gpu} of ${link[side].node ?? link[side].pod}`,
      };
    });
  });
}

/** NVSHMEM goes on without IBGDA, or with the CPU at the doorbell, and the figures can still look good. */
function findFallback(ranks: Rank[]): Reading | undefined {
  const without = ranks.filter(({ ibgdaFailed, handler }) => ibgdaFailed || handler?.startsWith("CPU"));
  const [first] = without;
  if (!first) return undefined;
  const sides = SIDES.filter((side) => without.some((rank) => rank.side === side));
  const what = first.ibgdaFailed
    ? `NVSHMEM could not start IBGDA on ${first.place}`
    : `NVSHMEM fell back from IBGDA on ${first.place}: its NIC handler is the ${first.handler}, not the GPU`;
  // At both ends it may be the image or a policy. Other partners will tell.
  return failed(what, first.output, IBGDA_FIX, sides.length === 1 ? sides : []);
}

/** A rank that could not start stops all the others, and says nothing of the fabric. */
function findUnstarted(ranks: Rank[]): Reading | undefined {
  const unfit = ranks.find(
    ({ stage, error }) => error !== undefined && (stage === "cuda" || stage === "import" || OTHER_API.test(error)),
  );
  if (unfit) {
    const what = unfit.stage === "cuda" ? "PyTorch could not start CUDA" : "The image has no DeepEP that can be used";
    const fix = TOO_NEW.test(unfit.error ?? "") ? TOO_NEW_FIX : IMAGE_FIX;
    return unmeasured(`${what}, on ${unfit.place}: ${unfit.error}`, "", fix);
  }
  for (const { section, place, output } of ranks) {
    const why = section?.exitCode === TIMED_OUT ? undefined : whyUnfinished(`DeepEP on ${place}`, section);
    if (why !== undefined) return unmeasured(why, output);
  }
  const absent = ranks.filter(({ stage }) => stage !== "setup" && stage !== "exchange");
  const late = absent.find(({ stage }) => stage !== "meet") ?? absent[0];
  return (
    late && unmeasured(`DeepEP's ranks never met: ${late.place} ended with ${late.error ?? lastLine(late.output)}`)
  );
}

/** All the ranks met, so one that then died or hung did so in NVSHMEM or DeepEP. */
function findBreak(ranks: Rank[]): Reading | undefined {
  const broken = ranks.filter(({ section }) => section?.exitCode !== 0);
  const hung = ({ section }: Rank) => section?.exitCode === TIMED_OUT;
  const rank =
    broken.find(({ complaint }) => complaint) ??
    broken.find((each) => !hung(each) && !ECHO.test(each.error ?? "")) ??
    broken.find(hung) ??
    broken[0];
  if (!rank) return undefined;
  const how = hung(rank) ? `it hung for ${RANK_SECONDS} s` : (rank.error ?? lastLine(rank.output));
  const when = rank.stage === "setup" ? "could not set up NVSHMEM" : "broke off its dispatch and combine";
  return failed(`DeepEP ${when} on ${rank.place}: ${rank.complaint ?? how}`, rank.output, BROKEN_FIX);
}

function findWrongValues(ranks: Rank[]): Reading | undefined {
  const rank = ranks.find(({ result }) => result?.wrong);
  return rank && failed(`DeepEP returned wrong values to ${rank.place}`, "", CORRUPTION_FIX);
}

/** What a pass needs of each rank. */
function missingEvidence({ result, handler }: Rank): string | undefined {
  if (!result) return "it has no result";
  if (!agree(result.gigabytesPerSecond, result.bytes / result.microseconds / 1000))
    return "its figures disagree with each other";
  return handler === "GPU" ? undefined : "NVSHMEM's log does not say that the NIC handler is the GPU";
}

function readDeepEp(ranks: Rank[]): Reading {
  const problem = findFallback(ranks) ?? findWrongValues(ranks) ?? findUnstarted(ranks) ?? findBreak(ranks);
  if (problem) return problem;
  const unproven = ranks.find(missingEvidence);
  if (unproven) return unmeasured(`The DeepEP run proves nothing of ${unproven.place}: ${missingEvidence(unproven)}`);
  const results = ranks.flatMap(({ result }) => result ?? []);
  const value = Math.min(...results.map(({ gigabytesPerSecond }) => gigabytesPerSecond));
  return { figures: [{ name: "dispatch-combine", unit: "GB/s", value, judged: true }], route: "over IBGDA" };
}

/** DeepEP's low-latency kernels on all the GPUs of two nodes, with the values and IBGDA asserted on each. */
export function deepEpTool(gpus: number): Tool {
  const timeoutSeconds = RANK_SECONDS + 30;
  return {
    label: "DeepEP",
    floor: "deepepGBps",
    // A thousand round trips of 29 MB a GPU.
    loadSeconds: 1,
    timeoutSeconds,
    run: (link) => runBoth(link, timeoutSeconds, (side) => deepEpCommand(link, side, gpus)),
    read: (outputs, link) => readDeepEp(readRanks(outputs, link, gpus)),
  };
}
