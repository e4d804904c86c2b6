import { hash } from 'node:crypto'
import type { Head, Snapshot } from '../../../ingress/live/entry.ts'
import type { Capture } from '../../config-client/live-state.ts'
import { ApiError } from '../api/api-error.ts'
import type { ApiClient } from '../api/client.ts'
import type { ObjectMeta } from '../api/objects.ts'
import { pathOf } from '../api/paths.ts'
import { type Content, indexIn, pack, unpack } from './format.ts'

/** On the further chunks. Its value is a hash of the root's name, which may be too long for a label. */
const CHUNK_OF = 'fairlead.dev/live-state'

const SWEPT_AT = 'fairlead.dev/swept-at'

const METADATA_LIST = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1'

interface ConfigMap extends Content {
  readonly metadata: ObjectMeta
}

/** Reads and writes the ConfigMaps. Replacing the root, by compare-and-swap, is the one step that changes the state. */
export class SavedState {
  readonly #client: ApiClient
  readonly #namespace: string
  readonly #name: string
  /** The version of the root that is known to lead to a whole state. */
  #soundVersion: string | undefined

  constructor(client: ApiClient, namespace: string, name: string) {
    this.#client = client
    this.#namespace = namespace
    this.#name = name
  }

  async read(signal: AbortSignal): Promise<Snapshot | undefined> {
    const root = await this.#find(this.#name, signal)
    return root && this.#readFrom(root, signal)
  }

  /** Leaves in place a state that is as new, and throws rather than replace one that it cannot read. */
  async write(state: Capture, signal: AbortSignal): Promise<void> {
    let root = await this.#find(this.#name, signal)
    if (root) {
      if (root.metadata.resourceVersion !== this.#soundVersion) await this.#readFrom(root, signal)
      const { head } = indexIn(root)
      if (!supersedes(state.head, head)) return
    }
    // A chunk that is there already belongs to the state before, or to a write that will now lose the swap.
    const leftovers = await this.#chunkNames(signal)
    if (root) root = await this.#withoutStrays(root, leftovers, signal)
    const packed = await pack(this.#name, state)
    let written: ConfigMap
    try {
      for (const [name, content] of packed.more) {
        const chunk = { ...this.#configMap({ name }, content, { [CHUNK_OF]: this.#label }), immutable: true }
        await this.#client.create(this.#path(), chunk, { signal })
      }
      const next = this.#configMap({ ...root?.metadata, name: this.#name }, packed.root)
      written = await (root
        ? this.#client.replace<ConfigMap>(this.#path(this.#name), next, { signal })
        : this.#client.create<ConfigMap>(this.#path(), next, { signal }))
    } catch (error) {
      if (error instanceof ApiError && error.status < 500) await this.#remove([...packed.more.keys()], signal)
      throw error
    }
    this.#soundVersion = written.metadata.resourceVersion
    await this.#remove(leftovers, signal)
  }

  async #readFrom(root: ConfigMap, signal: AbortSignal): Promise<Snapshot | undefined> {
    const { resourceVersion } = root.metadata
    const more = await Promise.all(indexIn(root).more.map((name) => this.#find(name, signal)))
    if (more.includes(undefined)) {
      const latest = await this.#find(this.#name, signal)
      if (latest?.metadata.resourceVersion !== resourceVersion) return latest && this.#readFrom(latest, signal)
    }
    const snapshot = await unpack(root, more)
    this.#soundVersion = resourceVersion
    return snapshot
  }

  /** So that writes which keep failing do not fill etcd. The root changes first, so that none of them can still land. */
  async #withoutStrays(root: ConfigMap, chunks: readonly string[], signal: AbortSignal): Promise<ConfigMap> {
    const { more } = indexIn(root)
    const strays = chunks.filter((name) => !more.includes(name))
    if (strays.length === 0) return root
    const { resourceVersion } = root.metadata
    const metadata = { ...root.metadata, annotations: { ...root.metadata.annotations, [SWEPT_AT]: resourceVersion } }
    const fenced = await this.#client.replace<ConfigMap>(this.#path(this.#name), { ...root, metadata }, { signal })
    await this.#remove(strays, signal)
    return fenced
  }

  async #chunkNames(signal: AbortSignal): Promise<string[]> {
    const options = { query: { labelSelector: `${CHUNK_OF}=${this.#label}` }, accept: METADATA_LIST, signal }
    const { items } = await this.#client.get<{ items: ConfigMap[] | null }>(this.#path(), options)
    return (items ?? []).map(({ metadata }) => metadata.name)
  }

  /** What cannot be removed now is left to the next write. */
  async #remove(names: readonly string[], signal: AbortSignal): Promise<void> {
    await Promise.allSettled(names.map((name) => this.#client.delete(this.#path(name), { signal })))
  }

  get #label(): string {
    return hash('sha256', this.#name).slice(0, 16)
  }

  #configMap(metadata: Partial<ObjectMeta>, content: Content, more = {}): object {
    const labels = { ...metadata.labels, 'app.kubernetes.io/managed-by': 'fairlead', ...more }
    return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { ...metadata, labels }, ...content }
  }

  #find(name: string, signal: AbortSignal): Promise<ConfigMap | undefined> {
    return this.#client.find<ConfigMap>(this.#path(name), { signal })
  }

  #path(name?: string): string {
    return pathOf({ apiVersion: 'v1', plural: 'configmaps', namespace: this.#namespace, name })
  }
}

/** By the rule that a router follows: a store that was emptied, or went back, counts only once an admin has confirmed it. */
function supersedes(ours: Head, saved: Head): boolean {
  if (ours.stamp === saved.stamp) return false
  if (saved.revision === 0) return ours.revision > 0
  if (ours.time < saved.time) return false
  const isAhead = ours.epoch === saved.epoch && ours.revision > saved.revision
  return isAhead || (ours.confirmedAt ?? 0) > saved.time
}
