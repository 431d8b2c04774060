import http2 from "node:http2";

/**
 * The bridge ends each of the provider's errors with ": ". gRPC carries an error in a header, and Node drops a header
 * that ends in a space, so every error would arrive empty. grpc-js has no way to pass this option on.
 */
export function keepBridgeErrors(): void {
  const { connect } = http2;
  http2.connect = ((authority: string, options: http2.ClientSessionOptions) =>
    connect(authority, { ...options, strictFieldWhitespaceValidation: false })) as typeof connect;
}

export const tidyBridgeError = (message: string): string => message.replace(/: $/, "");
