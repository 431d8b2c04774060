import { z } from "zod";

/** Text in a fixed form. `form` finishes the sentence "Use ...". */
export const text = (pattern: RegExp, form: string) => z.string().regex(pattern, { error: form });

export const cloudName = (longest: number) =>
  text(
    new RegExp(`^[a-z](?:[-a-z0-9]{0,${longest - 2}}[a-z0-9])?$`),
    `at most ${longest} lower-case letters, digits and hyphens, starting with a letter and not ending with a hyphen`,
  );

export const projectId = text(
  /^(?:[a-z0-9.-]+:)?[a-z][-a-z0-9]{0,28}[a-z0-9]$/,
  "a project ID in lower case, such as acme-ml (not its number or display name)",
);
export const region = text(/^[a-z]+-[a-z]+\d+$/, "a region in lower case, such as us-south1");
export const zone = text(/^[a-z]+-[a-z]+\d+-(?:ai\d+)?[a-z]$/, "a zone in lower case, such as us-south1-b");
export const cidr = z.cidrv4({ error: "an IPv4 range, such as 10.0.0.0/20" });
export const image = text(/^[a-z0-9][\w.\-/:@]*$/, "an image reference, such as registry.example.com/team/tool:v1");
export const count = (least: number, most: number) => z.int().min(least).max(most);
