export type Json = Record<string, unknown>;

export function isJson(value: unknown): value is Json {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** `given` laid over `defaults`, mapping by mapping. Null counts as not given. */
export function overlay<Result extends object>(defaults: object, given: object): Result {
  const result: Json = { ...defaults };
  for (const [key, value] of Object.entries(given) as [string, unknown][]) {
    if (value === null || value === undefined) continue;
    const below = result[key];
    result[key] = isJson(value) && isJson(below) ? overlay(below, value) : value;
  }
  return result as Result;
}

const FREE_MAPS = new Set(["labels", "resourceLabels", "metadata", "sysctls"]);

/** Google's protocol-buffer APIs leave false, zero and empty values out of their replies. */
export function withoutZeroValues(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutZeroValues);
  if (!isJson(value)) return value;
  const kept = Object.entries(value).filter(([, field]) => (Array.isArray(field) ? field.length > 0 : Boolean(field)));
  return Object.fromEntries(kept.map(([key, field]) => [key, FREE_MAPS.has(key) ? field : withoutZeroValues(field)]));
}

export const lastSegment = (path: string) => path.slice(path.lastIndexOf("/") + 1);
