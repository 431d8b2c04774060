import { renderHtml } from "./html/page.js";
import { renderJunit } from "./junit.js";
import { renderMarkdown } from "./markdown.js";
import { renderPrometheus } from "./prometheus.js";
import type { CommandRecord, Report } from "./types.js";

interface Format {
  /** Its name in the evidence folder. */
  file: string;
  render: (report: Report, commands: CommandRecord[]) => string;
}

export const FORMATS = {
  json: { file: "report.json", render: (report) => `${JSON.stringify(report, null, 2)}\n` },
  html: { file: "report.html", render: renderHtml },
  markdown: { file: "report.md", render: renderMarkdown },
  junit: { file: "junit.xml", render: renderJunit },
  prometheus: { file: "report.prom", render: renderPrometheus },
} satisfies Record<string, Format>;
