import { isMapping, type Mapping } from '../../../ingress/resources/document.ts'

/**
 * Lays patches over an object, as Kustomize does: mappings merge, lists of named items merge by name, and anything
 * else is replaced. `$patch: delete` removes the field or the item that holds it.
 */
export function patched(base: Mapping, ...patches: readonly (Mapping | undefined)[]): Mapping {
  return patches.reduce<Mapping>((result, patch) => mergeFields(result, patch ?? {}), base)
}

/** Whether `actual` has all that `wanted` has. The API server and other controllers add much of their own. */
export function contains(actual: unknown, wanted: unknown): boolean {
  if (wanted === undefined) return true
  if (isMapping(wanted)) {
    return isMapping(actual) && Object.entries(wanted).every(([name, field]) => contains(actual[name], field))
  }
  if (!Array.isArray(wanted)) return actual === wanted
  if (!Array.isArray(actual)) return wanted.length === 0
  if (wanted.every(isNamed)) return wanted.every((item) => actual.some((other) => contains(other, item)))
  return actual.length === wanted.length && wanted.every((item, index) => contains(actual[index], item))
}

function merge(base: unknown, patch: unknown): unknown {
  if (isMapping(patch)) return mergeFields(isMapping(base) ? base : {}, patch)
  if (!isNamedList(patch)) return patch
  const items = new Map((isNamedList(base) ? base : []).map((item) => [item.name, item]))
  for (const item of patch) {
    if (isDeletion(item)) items.delete(item.name)
    else items.set(item.name, mergeFields(items.get(item.name) ?? {}, item))
  }
  return [...items.values()]
}

function mergeFields(base: Mapping, patch: Mapping): Mapping {
  const fields = new Map(Object.entries(base))
  for (const [name, field] of Object.entries(patch)) {
    if (isDeletion(field)) fields.delete(name)
    else if (field !== undefined) fields.set(name, merge(fields.get(name), field))
  }
  return Object.fromEntries(fields)
}

function isNamedList(value: unknown): value is readonly Mapping[] {
  return Array.isArray(value) && value.length > 0 && value.every(isNamed)
}

function isNamed(item: unknown): boolean {
  return isMapping(item) && typeof item.name === 'string'
}

export function isDeletion(value: unknown): boolean {
  return isMapping(value) && value.$patch === 'delete'
}
