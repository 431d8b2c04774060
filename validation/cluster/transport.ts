import http from "node:http";
import https from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { errorText } from "../../platform/input-error.js";
import { ApiError } from "./cluster.js";

/** As much of a kubeconfig as a transport uses. */
export interface Credentials {
  getCurrentCluster(): { server: string } | null;
  applyToHTTPSOptions(options: https.RequestOptions): Promise<void>;
}

export interface Patience {
  /** Tries for one call, the first included. */
  attempts: number;
  requestSeconds: number;
  /** The first pause between tries. Each later one is twice as long. */
  backoffMs: number;
}

export const PATIENT: Patience = { attempts: 7, requestSeconds: 60, backoffMs: 200 };
/** For a read that may fail without harm, and for clean-up that must not hold up a destroy. */
export const HASTY: Patience = { attempts: 2, requestSeconds: 10, backoffMs: 200 };

const LONGEST_PAUSE_MS = 10_000;
const LARGEST_REPLY_BYTES = 128 * 2 ** 20;
const REQUESTS_AT_ONCE = 32;

/** An error that another try may clear: no answer, throttling, or trouble in the server. */
export class TransientError extends ApiError {
  constructor(
    message: string,
    status?: number,
    readonly retryAfterMs = 0,
  ) {
    super(message, status);
  }
}

function readBody(response: http.IncomingMessage): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    response.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size > LARGEST_REPLY_BYTES) response.destroy(new ApiError("The Kubernetes API's reply is too large."));
      else chunks.push(chunk);
    });
    response.on("error", reject).on("end", () => resolve(Buffer.concat(chunks).toString()));
  });
}

function reasonIn(body: string): string {
  try {
    return (JSON.parse(body) as { message?: string }).message ?? body;
  } catch {
    return body;
  }
}

export async function toError(response: http.IncomingMessage): Promise<ApiError> {
  const status = response.statusCode ?? 0;
  const reason = reasonIn(await readBody(response).catch(() => "")).slice(0, 600);
  const message = `The Kubernetes API answered ${status}: ${reason.trim()}`;
  if (status !== 429 && status < 500) return new ApiError(message, status);
  return new TransientError(message, status, (Number(response.headers["retry-after"]) || 0) * 1000);
}

/** Authenticated requests to one API server, a bounded number at once, each retried within bounds. */
export class Transport {
  requests = 0;
  readonly server: string;
  private readonly limit = pLimit(REQUESTS_AT_ONCE);
  private authenticating?: Promise<https.RequestOptions>;
  private agent?: http.Agent;

  private config: Credentials;

  constructor(
    private readonly loadConfig: () => Credentials,
    readonly patience: Patience,
  ) {
    this.config = loadConfig();
    this.server = (this.config.getCurrentCluster()?.server ?? "").replace(/\/$/, "");
  }

  async send(method: string, path: string, body?: unknown, headers: http.OutgoingHttpHeaders = {}): Promise<string> {
    return this.retrying(async (options) => {
      const response = await this.open({ ...options, method }, path, body, headers);
      if ((response.statusCode ?? 0) >= 300) throw await toError(response);
      return readBody(response);
    });
  }

  /** Calls `attempt` with fresh credentials until it succeeds, fails for good, or runs out of tries. */
  async retrying<T>(attempt: (options: https.RequestOptions) => Promise<T>): Promise<T> {
    let refreshed = false;
    for (let tries = 1; ; tries++) {
      const { config } = this;
      try {
        return await this.limit(async () => {
          const options = await this.credentials();
          this.requests++;
          return attempt(options);
        });
      } catch (cause) {
        if (cause instanceof ApiError && cause.status === 401 && !refreshed) {
          refreshed = true;
          // The client keeps a token until the expiry that it was told. Requests that fail together share one new one.
          if (this.config === config) this.config = this.loadConfig();
          continue;
        }
        const error =
          cause instanceof ApiError ? cause : new TransientError(`Cannot reach ${this.server}: ${errorText(cause)}`);
        if (!(error instanceof TransientError) || tries >= this.patience.attempts) throw error;
        const backoff = this.patience.backoffMs * 2 ** (tries - 1) * (1 + Math.random() / 2);
        await sleep(Math.min(Math.max(backoff, error.retryAfterMs), LONGEST_PAUSE_MS));
      }
    }
  }

  close(): void {
    this.agent?.destroy();
  }

  /** Callers share one look-up, or a burst of requests would each start the auth plugin. */
  private credentials(): Promise<https.RequestOptions> {
    return (this.authenticating ??= this.authenticate().finally(() => (this.authenticating = undefined)));
  }

  private async authenticate(): Promise<https.RequestOptions> {
    const options: https.RequestOptions = {};
    const seconds = this.patience.requestSeconds;
    const late = Promise.withResolvers<never>();
    const timer = setTimeout(() => late.reject(new Error(`no answer in ${seconds} s`)), seconds * 1000).unref();
    try {
      await Promise.race([this.config.applyToHTTPSOptions(options), late.promise]);
    } catch (error) {
      const fix = "Check that gke-gcloud-auth-plugin is on PATH, and that `gcloud auth login` is current.";
      throw new ApiError(`The kubeconfig gave no credentials (${errorText(error).trim()}). ${fix}`);
    } finally {
      clearTimeout(timer);
    }
    if (options.agent instanceof http.Agent) this.agent = Object.assign(options.agent, { keepAlive: true });
    return options;
  }

  private open(options: https.RequestOptions, path: string, body: unknown, more: http.OutgoingHttpHeaders) {
    const payload = body === undefined ? "" : JSON.stringify(body);
    const headers = {
      ...(options.headers as http.OutgoingHttpHeaders),
      ...more,
      "user-agent": "llmd-gke",
      "content-type": options.method === "PATCH" ? "application/strategic-merge-patch+json" : "application/json",
      "content-length": Buffer.byteLength(payload),
    };
    const seconds = this.patience.requestSeconds;
    const client = this.server.startsWith("http:") ? http : https;
    return new Promise<http.IncomingMessage>((resolve, reject) => {
      const request = client.request(this.server + path, { ...options, headers }, resolve);
      // A signal would outlive its request by the whole time-out, and a large fleet makes thousands.
      const timer = setTimeout(() => request.destroy(new Error(`no answer in ${seconds} s`)), seconds * 1000).unref();
      request.on("error", reject).on("close", () => clearTimeout(timer));
      request.end(payload);
    });
  }
}
