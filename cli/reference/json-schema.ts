import { z } from "zod";
import { stackKey, stackSchema } from "../../config/index.js";
import type { Shape } from "../../config/shape.js";

const POOLS = stackKey("pools");

/** `pulumi config set` stores a top-level true or false as text. */
function asPulumiSaves(shape: Shape): object {
  if (shape.type !== "boolean") return shape;
  return { description: shape.description, default: shape.default, enum: [true, false, "true", "false"] };
}

/** The schema of a whole stack file. Draft 7, which editors know best. */
export function stackJsonSchema(): object {
  const { $schema, properties = {}, required = [] } = z.toJSONSchema(stackSchema, { io: "input", target: "draft-7" });
  const keys = Object.entries(properties as Record<string, Shape>);
  const existingCluster = { type: "object", required: ["existing"], properties: { existing: { const: true } } };
  return {
    $schema,
    title: "llmd-gke stack file",
    description: "Checks each key alone. `llmd-gke plan FILE` also checks how they fit together.",
    type: "object",
    required: ["config"],
    properties: {
      config: {
        type: "object",
        properties: Object.fromEntries(keys.map(([name, shape]) => [stackKey(name), asPulumiSaves(shape)])),
        required: required.map(stackKey).filter((key) => key !== POOLS),
        if: { properties: { [stackKey("cluster")]: existingCluster } },
        else: { required: [POOLS] },
        // Other packages' keys are theirs to check. Any other key with our prefix is a mistake.
        patternProperties: { "^(?!llmd-gke:)": {} },
        additionalProperties: false,
      },
    },
  };
}
