// Which CRDs a cluster serves. Every account may ask, so this needs no right to read the CRDs themselves.

import { hasStatus } from '../api/api-error.ts'
import type { ApiClient } from '../api/client.ts'
import { groupOf, pathOf, versionPath } from '../api/paths.ts'
import { type ListedKind, versionsOf, WATCHED } from './watched-kinds.ts'

interface GroupList {
  readonly groups: readonly { readonly name: string; readonly versions: readonly { readonly groupVersion: string }[] }[]
}

interface ResourceList {
  readonly resources: readonly { readonly name: string }[]
}

/** For each kind, every version that is served, whether or not we can read it. */
export async function servedVersions(
  client: ApiClient,
  kinds: readonly ListedKind[],
  signal: AbortSignal,
): Promise<Map<ListedKind, string[]>> {
  const wanted = new Set(kinds.map(groupOfKind))
  const { groups } = await client.get<GroupList>('/apis', { signal })
  const offers = await Promise.all(
    groups
      .filter(({ name }) => wanted.has(name))
      .flatMap(({ versions }) => versions)
      .map(async ({ groupVersion }) => ({ groupVersion, plurals: await pluralsIn(client, groupVersion, signal) })),
  )
  const serving = (kind: ListedKind): string[] =>
    offers
      .filter(
        ({ groupVersion, plurals }) =>
          groupOf(groupVersion) === groupOfKind(kind) && plurals.includes(WATCHED[kind].plural),
      )
      .map(({ groupVersion }) => groupVersion)
  return new Map(kinds.map((kind) => [kind, serving(kind)]))
}

/**
 * The best version in which a kind's objects can be asked for, if any. Discovery may leave a kind out while an API
 * server starts, or just after its CRD was made. This does not.
 */
export async function probe(
  client: ApiClient,
  kind: ListedKind,
  namespace: string | undefined,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { plural } = WATCHED[kind]
  const isServed = async (apiVersion: string): Promise<boolean> => {
    try {
      const path = pathOf({ apiVersion, plural, namespace })
      return (await client.find(path, { query: { limit: 1 }, signal })) !== undefined
    } catch (error) {
      if (!hasStatus(error, 403)) throw error
      // An account needs no rule for a kind that the cluster lacks.
      return (await pluralsIn(client, apiVersion, signal)).includes(plural)
    }
  }
  const versions = versionsOf(kind)
  const answers = await Promise.all(versions.map(isServed))
  return versions.find((_, index) => answers[index])
}

async function pluralsIn(client: ApiClient, apiVersion: string, signal: AbortSignal): Promise<string[]> {
  const list = await client.find<ResourceList>(versionPath(apiVersion), { signal })
  return list?.resources.map(({ name }) => name) ?? []
}

function groupOfKind(kind: ListedKind): string {
  return groupOf(versionsOf(kind)[0] ?? '')
}
