/** A kind, as URLs name it. */
export interface ApiResource {
  readonly apiVersion: string
  readonly plural: string
}

/** With no name it is a collection, and with no namespace that of the whole cluster. */
export interface Location extends ApiResource {
  readonly namespace?: string
  readonly name?: string
}

export function pathOf({ apiVersion, plural, namespace, name }: Location, subresource?: string): string {
  const segments = [
    ...(namespace === undefined ? [] : ['namespaces', namespace]),
    plural,
    ...(name === undefined ? [] : [name]),
    ...(subresource === undefined ? [] : [subresource]),
  ]
  return `${versionPath(apiVersion)}/${segments.map(encodeSegment).join('/')}`
}

export function versionPath(apiVersion: string): string {
  return `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`
}

/** The core group's name is empty. */
export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(apiVersion.indexOf('/'), 0))
}

/** Names come from users' objects, and none may lead to another path than its own. */
function encodeSegment(segment: string): string {
  if (/^\.{0,2}$|[/%]/.test(segment)) throw new Error(`${JSON.stringify(segment)} cannot be a name in Kubernetes`)
  return encodeURIComponent(segment)
}
