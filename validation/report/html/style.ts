export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --card: #fff; --ink: #1a2230; --quiet: #566173; --line: #dde1e8; --accent: #1f5fbf;
  --good: #14733f; --good-wash: #e3f4ea; --bad: #b3201b; --bad-wash: #fdeceb; --unsure: #7d5200; --unsure-wash: #fff1cc;
  --shade0: #dcecf7; --shade1: #b9d7ee; --shade2: #8fbde2; --shade3: #6aa3d4;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --page: #10141b; --card: #1a202a; --ink: #e6eaf0; --quiet: #9ba6b7; --line: #303948; --accent: #7fb2ff;
    --good: #62d394; --good-wash: #15301f; --bad: #ff8f88; --bad-wash: #3a1b1b; --unsure: #f2c55c; --unsure-wash: #3a2f12;
    --shade0: #22364b; --shade1: #294866; --shade2: #315b85; --shade3: #3a6ea5;
  }
}
* { box-sizing: border-box; print-color-adjust: exact; }
body { margin: 0; background: var(--page); color: var(--ink); font: 14px/1.5 system-ui, sans-serif; }
main { max-width: 1160px; margin: 0 auto; padding: 20px; overflow-wrap: anywhere; }
h1, h2, h3, h4, p, ul, figure { margin: 0; padding: 0; }
h2 { margin: 24px 0 8px; font-size: 17px; }
h3, figcaption { font-size: 14px; font-weight: 700; }
h4 { margin: 10px 0 4px; color: var(--quiet); font-size: 12px; }
ul { list-style: none; }
a { color: var(--accent); }
summary { cursor: pointer; }
footer { margin-top: 24px; }
.name, code, pre { font-family: var(--mono); font-size: 13px; }
.quiet, .links, footer { color: var(--quiet); font-size: 13px; }
.simulated { padding: 8px 20px; background: #4b2a8a; color: #fff; font-weight: 700; text-align: center; }
.card, header { border: 1px solid var(--line); border-radius: 8px; background: var(--card); }
.padded, .rows > :not(.rows), .card > summary { padding: 11px 16px; }
.rows > * + * { border-top: 1px solid var(--line); }
.padded > * + * { margin-top: 8px; }
.padded > h3 { margin-top: 16px; }

header { overflow: hidden; }
.ready { --tone: var(--good); --wash: var(--good-wash); }
.not-ready { --tone: var(--bad); --wash: var(--bad-wash); }
.unverified { --tone: var(--unsure); --wash: var(--unsure-wash); }
.verdict { display: flex; flex-wrap: wrap; align-items: center; gap: 8px 16px; padding: 16px; background: var(--wash); }
h1 { color: var(--tone); font-size: 28px; line-height: 1.15; }
.mark { width: 48px; border-radius: 50%; background: var(--tone); color: var(--card); font-size: 26px; font-weight: 700; line-height: 48px; text-align: center; }
.target { margin-left: auto; text-align: right; }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(160px, 1fr)); }
.tiles > div { padding: 10px 16px; color: var(--quiet); }
.tiles b { display: block; color: var(--ink); font-size: 19px; }
meter { display: block; width: 100%; height: 6px; margin-top: 4px; appearance: none; }
meter::-webkit-meter-bar { height: 6px; border: 0; background: var(--line); }
meter::-webkit-meter-optimum-value { background: var(--accent); }
meter::-moz-meter-bar { background: var(--accent); }

article { display: grid; grid-template-columns: minmax(0, 1fr) minmax(0, 2.6fr); gap: 4px 20px; }
#culprits h3 { color: var(--bad); }
.fix { margin-top: 2px; }
.fix b { margin-right: 4px; color: var(--accent); }

.fail { background: var(--bad); color: var(--card); font-weight: 700; }
.warn, .waived { background: var(--unsure-wash); color: var(--unsure); box-shadow: inset 0 0 0 1px var(--unsure); font-weight: 700; }
.inconclusive { background: var(--card); color: var(--ink); outline: 1px dashed var(--quiet); outline-offset: -1px; font-weight: 700; }
.pass { background: var(--good-wash); color: var(--good); }
.not-applicable { background: var(--page); color: var(--quiet); }
.shade0 { background: var(--shade0); } .shade1 { background: var(--shade1); }
.shade2 { background: var(--shade2); } .shade3 { background: var(--shade3); }
.badge { flex: none; width: 112px; border-radius: 4px; font-size: 12px; line-height: 21px; text-align: center; white-space: nowrap; }

.scroll { overflow-x: auto; }
.heat { width: 100%; border-spacing: 3px; font-variant-numeric: tabular-nums; }
.heat th { font-weight: 400; white-space: nowrap; }
.heat thead { color: var(--quiet); font-size: 12px; }
.heat th:first-child { padding-right: 12px; text-align: left; }
.heat td { width: 9%; padding: 5px 4px; border-radius: 4px; text-align: center; white-space: nowrap; }
.fleet { display: flex; flex-wrap: wrap; gap: 6px 8px; }
.block { border-spacing: 1px; font-size: 9px; line-height: 10px; }
.block caption { contain: inline-size; overflow: hidden; color: var(--quiet); font: 11px/16px var(--mono); text-align: left; text-overflow: ellipsis; white-space: nowrap; }
.block th { padding: 0 1px 0 0; color: var(--quiet); font-weight: 400; }
.block td { min-width: 9.5px; max-width: 9.5px; padding: 0; text-align: center; }
.legend { display: flex; flex-wrap: wrap; gap: 4px 14px; color: var(--quiet); font-size: 12px; }
.legend li { display: flex; align-items: center; gap: 5px; }
.legend i { width: 16px; height: 16px; border-radius: 3px; font-style: normal; line-height: 16px; text-align: center; }

.panels { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(420px, 100%), 1fr)); gap: 12px; }
svg { display: block; width: 100%; }
svg text { fill: var(--quiet); font-size: 11px; }
.middle { text-anchor: middle; } .end { text-anchor: end; }
.grid { stroke: var(--line); }
.floor { stroke: var(--ink); stroke-width: 1.5; stroke-dasharray: 7 4; }
svg .floor-name { fill: var(--ink); stroke: var(--card); stroke-width: 4; paint-order: stroke; }
.series { color: var(--shade3); fill: currentColor; }
.series polyline { fill: none; stroke: currentColor; stroke-width: 1.75; }
.low { color: var(--bad); }
.low polyline { stroke-width: 2.5; stroke-dasharray: 2 3; }
.bar { fill: var(--shade2); } .bar.low { fill: var(--bad); }
.runs li { display: flex; justify-content: space-between; gap: 12px; font-size: 13px; }
.runs b { white-space: nowrap; }

.check > summary, .findings li, .command > summary { display: flex; align-items: baseline; gap: 12px; }
.check > summary > b { flex: 0 0 200px; }
.check > summary::after, .command > summary::after { content: "▸"; margin-left: auto; color: var(--quiet); }
.check[open] > summary::after, .command[open] > summary::after { content: "▾"; }
.findings li, .check > p, .check > details > summary { margin: 8px 0 0 124px; }
.command { padding: 6px 16px; border-top: 1px solid var(--line); }
.command > summary { white-space: nowrap; }
.command > summary > :is(code, .name) { overflow: hidden; text-overflow: ellipsis; }
.command code { flex: 1; color: var(--quiet); }
.links { white-space: nowrap; }
.command details { margin-top: 4px; }
.command > div, pre { scroll-margin-top: 48px; }
pre { max-height: 640px; margin: 0; padding: 10px; overflow: auto; border-radius: 6px; background: var(--page); font-size: 12px; }
@media (max-width: 720px) {
  main { padding: 12px; }
  article { grid-template-columns: minmax(0, 1fr); }
  .target { margin-left: 0; text-align: left; }
  .check > summary { flex-wrap: wrap; }
  .findings li, .check > p, .check > details > summary { margin-left: 0; }
}
`;
