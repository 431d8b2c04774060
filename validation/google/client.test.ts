import { describe, expect, it } from "vitest";
import { openCloud } from "../../sandbox/cloud/cloud.fixture.js";
import { accessTo } from "./access.fixture.js";
import { GoogleClient } from "./client.js";
import { errorOfReply } from "./error.js";
import { googleSettings } from "./settings.js";

function clientOf(cloud, config = {}) {
  const { credentials, patience } = accessTo(cloud, config);
  return new GoogleClient(credentials, "acme-ml", patience);
}

describe("settings", () => {
  const env = { GOOGLE_OAUTH_ACCESS_TOKEN: "ambient", GOOGLE_COMPUTE_CUSTOM_ENDPOINT: "https://env.invalid/v1" };

  it("let any credential in the stack beat every one in the environment, as the provider does", () => {
    expect(googleSettings({}, env).accessToken).toBe("ambient");
    expect(googleSettings({ "gcp:credentials": "key.json" }, env)).toMatchObject({
      accessToken: undefined,
      credentials: "key.json",
    });
  });

  it("take endpoints from the stack, then the environment", () => {
    expect(googleSettings({}, env).endpoints.compute).toBe("https://env.invalid/v1/");
    const config = { "gcp:computeCustomEndpoint": "https://stack.invalid/v1/" };
    expect(googleSettings(config, env).endpoints.compute).toBe("https://stack.invalid/v1/");
  });

  it("charge a billing project only under the override", () => {
    const config = { "gcp:billingProject": "payer" };
    expect(googleSettings(config, {}).billingProject).toBeUndefined();
    expect(googleSettings({ ...config, "gcp:userProjectOverride": true }, {}).billingProject).toBe("payer");
  });
});

it.each([
  [403, { error: { details: [{ reason: "SERVICE_DISABLED" }] } }, "api-disabled"],
  [403, { error: { errors: [{ reason: "rateLimitExceeded" }] } }, "unavailable"],
  [403, { error: { errors: [{ reason: "forbidden" }] } }, "forbidden"],
  [502, "<html>Bad gateway</html>", "unavailable"],
])("reads a %i with %j as %s", (status, body, kind) => {
  expect(errorOfReply(status, body).kind).toBe(kind);
});

describe("the client", () => {
  it("follows pages through a 429 and a 503, and gives up in the end", async () => {
    const cloud = await openCloud();
    const list = () => clientOf(cloud).list("projects/acme-ml/global/networkProfiles");
    cloud.interrupt({ status: 429, times: 1 });
    cloud.interrupt({ status: 503, times: 1 });
    expect(await list()).toHaveLength(6);
    cloud.interrupt({ status: 500, times: 9 });
    await expect(list()).rejects.toMatchObject({ kind: "unavailable" });
    expect(cloud.requests.map(({ status }) => status)).toEqual([429, 503, 200, 200, 500, 500, 500]);
  });

  it("impersonates through the chain of delegates", async () => {
    const cloud = await openCloud();
    const config = {
      "gcp:impersonateServiceAccount": "ci@example.com",
      "gcp:impersonateServiceAccountDelegates": '["hop@example.com"]',
    };
    const { email, headers } = await clientOf(cloud, config).session();
    expect([email, headers.authorization]).toEqual(["ci@example.com", expect.stringMatching(/as-ci@example.com$/)]);
    expect(cloud.requests[0].body.delegates).toEqual(["projects/-/serviceAccounts/hop@example.com"]);
  });

  it("never quotes a broken key, and uses no other identity in place of an encrypted one", async () => {
    const cloud = await openCloud();
    const broken = await clientOf(cloud, { "gcp:credentials": '{"private_key": hush' })
      .session()
      .catch((error) => error);
    expect([broken.kind, broken.message.includes("hush")]).toEqual(["unauthenticated", false]);
    await expect(clientOf(cloud, { "gcp:credentials": { secure: "v1:abc" } }).session()).rejects.toThrow(
      /Only Pulumi can use/,
    );
    expect(cloud.requests).toEqual([]);
  });
});
