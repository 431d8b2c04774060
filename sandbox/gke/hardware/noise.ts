import { hash } from "node:crypto";

/** Hex digits that depend on the seed alone, so that two runs of a sandbox agree. */
export function seededHex(seed: string, digits: number): string {
  return hash("sha256", seed).slice(0, digits);
}

export function seededInteger(seed: string, below: number): number {
  return parseInt(seededHex(seed, 8), 16) % below;
}

export function seededUuid(seed: string): string {
  return seededHex(seed, 32).replace(/(.{8})(.{4})(.{4})(.{4})(.{12})/, "$1-$2-$3-$4-$5");
}

/** A factor within `spread` of 1. */
export function jitter(seed: string, spread = 0.01): number {
  return 1 + (seededInteger(seed, 2001) / 1000 - 1) * spread;
}
