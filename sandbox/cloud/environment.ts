import { ACCESS_TOKEN } from "./state.js";

/** The settings that a user behind a firewall has, pointed at the sandbox: for the provider, gcloud and preflight. */
export function cloudEnvironment(url: string): Record<string, string> {
  const loopback = "127.0.0.1,localhost";
  return {
    GOOGLE_OAUTH_ACCESS_TOKEN: ACCESS_TOKEN,
    GOOGLE_CONTAINER_CUSTOM_ENDPOINT: `${url}/container/v1/`,
    GOOGLE_COMPUTE_CUSTOM_ENDPOINT: `${url}/compute/v1/`,
    GOOGLE_RESOURCE_MANAGER_CUSTOM_ENDPOINT: `${url}/cloudresourcemanager/v1/`,
    GOOGLE_SERVICE_USAGE_CUSTOM_ENDPOINT: `${url}/serviceusage/v1/`,
    GOOGLE_IAM_BETA_CUSTOM_ENDPOINT: `${url}/iam/v1/`,
    GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT: `${url}/iamcredentials/v1/`,
    GOOGLE_CLOUD_QUOTAS_CUSTOM_ENDPOINT: `${url}/cloudquotas/v1/`,
    LLMD_GKE_OAUTH2_ENDPOINT: `${url}/oauth2/`,

    CLOUDSDK_AUTH_ACCESS_TOKEN: ACCESS_TOKEN,
    CLOUDSDK_API_ENDPOINT_OVERRIDES_CONTAINER: `${url}/container/`,
    CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE: `${url}/compute/v1/`,
    CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDRESOURCEMANAGER: `${url}/cloudresourcemanager/`,
    CLOUDSDK_API_ENDPOINT_OVERRIDES_SERVICEUSAGE: `${url}/serviceusage/`,
    CLOUDSDK_API_ENDPOINT_OVERRIDES_IAM: `${url}/iam/`,
    CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK: "true",
    CLOUDSDK_CORE_DISABLE_USAGE_REPORTING: "true",

    CLOUDSDK_CORE_CHECK_GCE_METADATA: "false",
    METADATA_SERVER_DETECTION: "none",
    // Go's client has no such switch, so it is told that the metadata server is the sandbox.
    GCE_METADATA_HOST: new URL(url).host,
    HTTPS_PROXY: url,
    https_proxy: url,
    HTTP_PROXY: url,
    http_proxy: url,
    NO_PROXY: loopback,
    no_proxy: loopback,
  };
}
