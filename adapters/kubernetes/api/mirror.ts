import type { Logger } from 'pino'
import { causeOf, hasStatus } from './api-error.ts'
import type { ApiClient } from './client.ts'
import { Collection, type Selection } from './collection.ts'
import { type Follower, listAndWatch } from './list-and-watch.ts'
import { type ApiObject, keyOf } from './objects.ts'
import { type ApiResource, groupOf } from './paths.ts'

export interface MirrorOptions<T, O = ApiObject> extends ApiResource, Selection {
  /** By default the whole cluster. */
  readonly namespaces?: readonly string[]
  readonly log: Logger
  /** What to hold of each version of an object. Undefined leaves it out, and `previous` makes it no change. */
  keep(object: O, previous: T | undefined): T | undefined
  /** The mirror has been updated by then, for a list with the whole of it. */
  onChange?(key: string, value: T | undefined, previous: T | undefined): void
  /** `isListed` or `failure` may have changed. Whoever takes this reports failures; otherwise they are logged. */
  onState?(): void
}

export interface Failure {
  readonly error: unknown
  /** For a 403, it names the rule that is missing. */
  readonly message: string
}

interface Entry<T> {
  readonly version: string
  readonly value: T
}

/** One namespace's share, or the whole cluster's. */
interface Part<T> {
  readonly namespace: string | undefined
  entries: Map<string, Entry<T>>
  isListed: boolean
  failure?: Failure
  lastContactAt?: number
}

/** The objects of one kind by `keyOf`, kept current. Through an outage it holds the last that it knew. */
export class Mirror<T, O = ApiObject> {
  /** Resolves once every namespace has been listed. After `close` it may never. */
  readonly synced: Promise<void>
  readonly #options: MirrorOptions<T, O>
  readonly #parts = new Map<string | undefined, Part<T>>()
  readonly #listed = Promise.withResolvers<void>()
  readonly #closing = new AbortController()
  readonly #running: Promise<void>[] = []

  constructor(client: ApiClient, options: MirrorOptions<T, O>) {
    const { apiVersion, plural, namespaces } = options
    this.#options = options
    this.synced = this.#listed.promise
    for (const namespace of new Set(namespaces ?? [undefined])) {
      const part: Part<T> = { namespace, entries: new Map(), isListed: false }
      const collection = new Collection(client, { apiVersion, plural, namespace }, options)
      this.#parts.set(namespace, part)
      this.#running.push(listAndWatch(collection, this.#follower(part), this.#closing.signal))
    }
  }

  get isListed(): boolean {
    return this.#parts.values().every((part) => part.isListed)
  }

  /** Why the mirror may be out of date. */
  get failure(): Failure | undefined {
    return this.#parts.values().find((part) => part.failure)?.failure
  }

  /** By `Date.now()`, for the namespace that has been silent longest. */
  get lastContactAt(): number | undefined {
    return Math.min(...this.#parts.values().map((part) => part.lastContactAt ?? 0)) || undefined
  }

  get size(): number {
    return this.#parts.values().reduce((sum, part) => sum + part.entries.size, 0)
  }

  get(key: string): T | undefined {
    const part = this.#parts.get(undefined) ?? this.#parts.get(key.slice(0, key.indexOf('/')))
    return part?.entries.get(key)?.value
  }

  *entries(): Generator<[key: string, value: T]> {
    for (const part of this.#parts.values()) for (const [key, { value }] of part.entries) yield [key, value]
  }

  *values(): Generator<T> {
    for (const [, value] of this.entries()) yield value
  }

  async close(): Promise<void> {
    this.#closing.abort()
    await Promise.all(this.#running)
  }

  #follower(part: Part<T>): Follower {
    return {
      listing: () => {
        const entries = new Map<string, Entry<T>>()
        return { visit: (object) => this.#put(entries, object, part), commit: () => this.#replace(part, entries) }
      },
      take: ({ type, object }) => {
        if (type === 'BOOKMARK') return
        const key = keyOf(object.metadata)
        const previous = part.entries.get(key)
        if (type === 'DELETED') part.entries.delete(key)
        else this.#put(part.entries, object, part)
        this.#announce(key, part.entries.get(key), previous)
      },
      contact: () => {
        part.lastContactAt = Date.now()
        this.#setFailure(part, undefined)
      },
      failed: (error) => this.#setFailure(part, { error, message: this.#explain(error, part) }),
    }
  }

  #put(entries: Map<string, Entry<T>>, object: ApiObject, part: Part<T>): void {
    const key = keyOf(object.metadata)
    const version = object.metadata.resourceVersion
    const previous = part.entries.get(key)
    let value = previous?.value
    if (previous?.version !== version) {
      this.#guarded(key, () => {
        value = this.#options.keep(object as O, value)
      })
    }
    if (value === undefined) entries.delete(key)
    else entries.set(key, { version, value })
  }

  #replace(part: Part<T>, entries: Map<string, Entry<T>>): void {
    const before = part.entries
    part.entries = entries
    part.isListed = true
    part.lastContactAt = Date.now()
    for (const [key, previous] of before) if (!entries.has(key)) this.#announce(key, undefined, previous)
    for (const [key, entry] of entries) this.#announce(key, entry, before.get(key))
    if (this.isListed) this.#listed.resolve()
    this.#guarded(undefined, () => this.#options.onState?.())
  }

  #announce(key: string, entry: Entry<T> | undefined, previous: Entry<T> | undefined): void {
    if (entry?.value === previous?.value) return
    this.#guarded(key, () => this.#options.onChange?.(key, entry?.value, previous?.value))
  }

  #setFailure(part: Part<T>, failure: Failure | undefined): void {
    if (failure === part.failure) return
    const { log, plural, onState } = this.#options
    const isNews = failure?.message !== part.failure?.message
    part.failure = failure
    if (onState) this.#guarded(undefined, onState)
    else if (failure && isNews) log.warn({ cause: failure.message }, `cannot watch ${plural}; retrying`)
    else if (!failure) log.info(`watching ${plural} again`)
  }

  #explain(error: unknown, { namespace }: Part<T>): string {
    if (!hasStatus(error, 403)) return causeOf(error)
    const { apiVersion, plural } = this.#options
    const role = namespace === undefined ? 'a ClusterRole' : `a Role in the namespace ${namespace}`
    const rule = `{apiGroups: ["${groupOf(apiVersion)}"], resources: [${plural}], verbs: [list, watch]}`
    return `this account may not watch ${plural}; bind it to ${role} with the rule ${rule}`
  }

  /** A fault in handling one object must not stop the watch for all. */
  #guarded(key: string | undefined, handle: () => void): void {
    try {
      handle()
    } catch (err) {
      this.#options.log.error({ err, object: key }, `cannot handle a change to ${this.#options.plural}`)
    }
  }
}
