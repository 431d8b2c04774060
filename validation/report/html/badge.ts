import { markup, type Markup } from "../markup.js";
import type { Status } from "../types.js";
import { STATUS_LABEL } from "../wording.js";

/** Each status has a shape as well as a colour. */
export const STATUS_MARK: Record<Status, string> = {
  pass: "✓",
  warn: "!",
  fail: "✕",
  inconclusive: "?",
  "not-applicable": "–",
  waived: "w",
};

export function badge(status: Status): Markup {
  return markup`<span class="badge ${status}">${STATUS_MARK[status]} ${STATUS_LABEL[status]}</span>`;
}
