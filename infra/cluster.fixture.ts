/** Enough of a cluster for the handlers: objects by kind, which calls change in place. */
export function fakeCluster(objects = {}) {
  const of = (kind) => (objects[kind] ??= []);
  const find = (kind, name) => of(kind).find(({ metadata }) => metadata.name === name);
  return {
    objects,
    list: async (kind, { namespace } = {}) =>
      of(kind).filter(({ metadata }) => !namespace || metadata.namespace === namespace),
    get: async (kind, { name }) => find(kind, name),
    create: async (kind, object) => void (find(kind, object.metadata.name) ?? of(kind).push(object)),
    delete: async (kind, { name }) => void (objects[kind] = of(kind).filter(({ metadata }) => metadata.name !== name)),
  };
}
