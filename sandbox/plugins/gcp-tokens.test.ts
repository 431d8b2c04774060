import { expect, it } from "vitest";
import { bridgeToken, bridgeUrn } from "./gcp-tokens.js";

it("renames only a URN's own type", () => {
  const urn = (type) => `urn:pulumi:dev::app::gcp:compute/network:Network$${type}::a::b$c`;
  expect(bridgeUrn(urn("gcp:container/nodePool:NodePool"))).toBe(urn("gcp:index/containerNodePool:ContainerNodePool"));
  expect(bridgeUrn(urn("pulumi:providers:gcp"))).toBe(urn("pulumi:providers:gcp"));
});

it("renames functions, and says which types it lacks", () => {
  expect(bridgeToken("gcp:compute/getNetwork:getNetwork")).toBe("gcp:index/getComputeNetwork:getComputeNetwork");
  expect(() => bridgeToken("gcp:storage/bucket:Bucket")).toThrow("does not have gcp:storage/bucket:Bucket");
});
