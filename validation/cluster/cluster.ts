import type * as k8s from "@kubernetes/client-node";
import type { ExecOptions, ExecResult } from "../../benchmarks/exec.js";

/** A custom object, or one of which only the envelope is known. */
export interface AnyObject {
  apiVersion?: string;
  kind?: string;
  metadata?: k8s.V1ObjectMeta;
  spec?: Record<string, unknown>;
  status?: { conditions?: { type: string; status: string; reason?: string; message?: string }[] };
}

/** The kinds that the checks touch. Objects are the API's own JSON, so timestamps are strings. */
export interface Kinds {
  Node: k8s.V1Node;
  Pod: k8s.V1Pod;
  Event: k8s.CoreV1Event;
  Namespace: k8s.V1Namespace;
  ConfigMap: k8s.V1ConfigMap;
  Secret: k8s.V1Secret;
  Service: k8s.V1Service;
  Job: k8s.V1Job;
  DaemonSet: k8s.V1DaemonSet;
  Lease: AnyObject;
  PriorityClass: k8s.V1PriorityClass;
  ResourceSlice: k8s.V1ResourceSlice;
  ResourceClaim: k8s.ResourceV1ResourceClaim;
  ResourceClaimTemplate: AnyObject;
  Network: AnyObject;
  GKENetworkParamSet: AnyObject;
  PersistentVolumeClaim: AnyObject;
  Deployment: AnyObject;
  CustomResourceDefinition: AnyObject;
  GatewayClass: AnyObject;
  DeviceClass: AnyObject;
  ComputeDomain: AnyObject;
  PodMonitoring: AnyObject;
  Rules: AnyObject;
}

export type Kind = keyof Kinds;

/** With no namespace, a list covers all of them. */
export interface Query {
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** The objects may then lack all but `metadata`. */
  metadataOnly?: boolean;
}

export interface ObjectRef {
  name: string;
  namespace?: string;
}

export interface PodRef {
  name: string;
  namespace: string;
  container?: string;
}

/** The API's answer when it is not a success. `status` is absent when there was no answer. */
export class ApiError extends Error {
  override readonly name = "ApiError";

  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

/** All that the checks need from Kubernetes. Every call is retried within bounds; all but `exec` then throw `ApiError`. */
export interface Cluster {
  /** Which cluster this is, for people: the context and its server. */
  readonly description: string;
  /** The kubeconfig context's namespace, if it names one. */
  readonly namespace?: string | undefined;
  /** Requests sent so far, retries included. */
  readonly requests: number;
  /** Empty when the cluster does not serve the kind. */
  list<K extends Kind>(kind: K, query?: Query): Promise<Kinds[K][]>;
  get<K extends Kind>(kind: K, ref: ObjectRef): Promise<Kinds[K] | undefined>;
  /** Fills in `apiVersion` and `kind`. An object of that name that is already there is left alone. */
  create<K extends Kind>(kind: K, object: Kinds[K]): Promise<void>;
  /** Throws status 409 when the object's `resourceVersion` is no longer current. */
  replace<K extends Kind>(kind: K, object: Kinds[K]): Promise<void>;
  /** A strategic merge patch, of the object or of a subresource such as `ephemeralcontainers`. */
  patch(kind: Kind, ref: ObjectRef & { subresource?: string }, patch: object): Promise<void>;
  /** Deletes one object, or all that carry the labels, with their dependents. Finding none is fine. */
  delete(kind: Kind, target: ObjectRef | { namespace: string; labelSelector: string }): Promise<void>;
  /** Asks a pod to leave. Throws status 429 while its disruption budget forbids that. */
  evict(pod: Required<ObjectRef>): Promise<void>;
  /** Never throws. */
  exec(pod: PodRef, argv: string[], options: ExecOptions): Promise<ExecResult>;
  logs(pod: PodRef, options?: { tailLines?: number }): Promise<string>;
  /** Lets go of open connections. */
  close(): void;
}
