/** An error in Google's wire format. `reason` is the older code that Compute and the Go client go by. */
export class ApiError extends Error {
  constructor(
    readonly code: number,
    readonly status: string,
    readonly reason: string,
    message: string,
    readonly details?: object[],
  ) {
    super(message);
  }

  toJSON(): object {
    const { code, message, status, reason, details } = this;
    return { error: { code, message, errors: [{ message, domain: "global", reason }], status, details } };
  }
}

export const invalid = (message: string) => new ApiError(400, "INVALID_ARGUMENT", "badRequest", message);
export const notFound = (message: string) => new ApiError(404, "NOT_FOUND", "notFound", message);
export const forbidden = (message: string) => new ApiError(403, "PERMISSION_DENIED", "forbidden", message);
export const alreadyExists = (message: string) => new ApiError(409, "ALREADY_EXISTS", "alreadyExists", message);

export function serviceDisabled(service: string, project: string): ApiError {
  const activationUrl = `https://console.developers.google.com/apis/api/${service}/overview?project=${project}`;
  const message = `${service} has not been used in project ${project} before or it is disabled. Enable it by visiting ${activationUrl} then retry.`;
  return new ApiError(403, "PERMISSION_DENIED", "accessNotConfigured", message, [
    {
      "@type": "type.googleapis.com/google.rpc.ErrorInfo",
      reason: "SERVICE_DISABLED",
      domain: "googleapis.com",
      metadata: { service, consumer: `projects/${project}`, activationUrl },
    },
  ]);
}

/** What a busy or broken front end answers. */
export function interruption(code: number): ApiError {
  return code === 429
    ? new ApiError(code, "RESOURCE_EXHAUSTED", "rateLimitExceeded", "Rate Limit Exceeded")
    : new ApiError(code, "UNAVAILABLE", "backendError", "The service is currently unavailable.");
}
