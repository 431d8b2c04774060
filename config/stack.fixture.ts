import { InputError } from "../platform/input-error.js";
import { parseStackConfig } from "./index.js";

export const H200 = {
  machineType: "a3-ultragpu-8g",
  zone: "us-south1-b",
  nodes: 2,
  capacity: "reservation",
  reservation: "h200-block",
};

export const spot = (machineType, more = {}) => ({
  machineType,
  zone: "us-south1-b",
  nodes: 2,
  capacity: "spot",
  ...more,
});

/** The `config` of a valid stack file, with some of our keys replaced. */
export function rawStack(keys = {}) {
  const ours = { path: "dra", cluster: { name: "demo" }, pools: { h200: H200 }, ...keys };
  return {
    "gcp:project": "acme-ml",
    "gcp:region": "us-south1",
    ...Object.fromEntries(Object.entries(ours).map(([key, value]) => [`llmd-gke:${key}`, value])),
  };
}

export const stackWith = (keys = {}) => parseStackConfig(rawStack(keys));

/** Each mistake's message, by its path. */
export function mistakesIn(load): Record<string, string> {
  try {
    load();
  } catch (error) {
    if (error instanceof InputError)
      return Object.fromEntries(error.errors.map(({ path, message }) => [path, message]));
    throw error;
  }
  return {};
}
