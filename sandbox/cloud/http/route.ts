import type { Json } from "../json.js";

export interface Call {
  /** The value of a `{placeholder}` in the route's path. */
  param: (name: string) => string;
  /** The path below the API's version. */
  path: string;
  query: URLSearchParams;
  body: Json;
}

export interface Route {
  method: string;
  pattern: RegExp;
  /** What IAM demands of the caller. */
  permission?: string;
  handle: (call: Call) => unknown;
}

/** `signature` is a method and a path, such as `GET projects/{project}/regions/{region}`. */
export function route(signature: string, permission: string | undefined, handle: Route["handle"]): Route {
  const [method = "", path = ""] = signature.split(" ");
  return { method, pattern: new RegExp(`^${path.replace(/\{(\w+)\}/g, "(?<$1>[^/:]+)")}$`), permission, handle };
}

/** Far smaller than Google's pages, so that a client that ignores `nextPageToken` is found out. */
const PAGE_SIZE = 4;

export function page<Item>(items: Item[], query: URLSearchParams): { items?: Item[]; nextPageToken?: string } {
  const start = Number(query.get("pageToken")?.replace("from-", "") ?? 0);
  const end = start + Math.min(Number(query.get("maxResults") ?? query.get("pageSize")) || PAGE_SIZE, PAGE_SIZE);
  return {
    items: start < items.length ? items.slice(start, end) : undefined,
    nextPageToken: end < items.length ? `from-${end}` : undefined,
  };
}
