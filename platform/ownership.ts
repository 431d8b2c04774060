/** The description of a stack's VPCs and proxy-only subnet, by which a later run tells them from others'. */
export const madeFor = (cluster: string): string => `Made by llmd-gke for cluster ${cluster}`;
