import type { Logger } from 'pino'
import { causeOf, hasStatus, missingRule } from './api-error.ts'
import type { ApiClient } from './client.ts'
import { Collection, type Selection } from './collection.ts'
import { type Follower, listAndWatch } from './list-and-watch.ts'
import { type ApiObject, keyOf } from './objects.ts'
import type { ApiResource } from './paths.ts'

export interface MirrorOptions<T, O = ApiObject> extends ApiResource, Selection {
  /** By default the whole cluster. */
  readonly namespaces?: readonly string[]
  readonly log: Logger
  /** What to hold of each version of an object. Undefined leaves it out, and `previous` makes it no change. */
  keep(object: O, previous: T | undefined): T | undefined
  /** The mirror has been updated by then, for a list with the whole of it. */
  onChange?(key: string, value: T | undefined, previous: T | undefined): void
  /** A list is complete, or `isCurrent` or `failure` has changed. Whoever takes this reports failures; otherwise they are logged. */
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
  isCurrent: boolean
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
  readonly #client: ApiClient
  #apiVersion: string
  #life = new AbortController()
  #running: Promise<unknown> = Promise.resolve()

  constructor(client: ApiClient, options: MirrorOptions<T, O>) {
    this.#client = client
    this.#options = options
    this.#apiVersion = options.apiVersion
    this.synced = this.#listed.promise
    for (const namespace of options.namespaces ?? [undefined]) {
      this.#parts.set(namespace, { namespace, entries: new Map(), isListed: false, isCurrent: false })
    }
    this.#start()
  }

  get apiVersion(): string {
    return this.#apiVersion
  }

  get isListed(): boolean {
    return this.#parts.values().every((part) => part.isListed)
  }

  /** Listed, and not known to have missed anything since. */
  get isCurrent(): boolean {
    return this.#parts.values().every((part) => part.isCurrent)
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

  /** Reads every object again in another version, and holds the old ones until then. */
  switchTo(apiVersion: string): void {
    this.#life.abort()
    this.#life = new AbortController()
    this.#apiVersion = apiVersion
    for (const part of this.#parts.values()) {
      part.isCurrent = false
      for (const [key, { value }] of part.entries) part.entries.set(key, { version: '', value })
    }
    this.#start()
  }

  async close(): Promise<void> {
    this.#life.abort()
    await this.#running
  }

  #start(): void {
    const loops = Array.from(this.#parts.values(), (part) => {
      const location = { apiVersion: this.#apiVersion, plural: this.#options.plural, namespace: part.namespace }
      const collection = new Collection(this.#client, location, this.#options)
      return listAndWatch(collection, this.#follower(part), this.#life.signal)
    })
    this.#running = Promise.all([this.#running, ...loops])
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
        if (!part.isCurrent || part.failure) this.#setState(part, true, undefined)
      },
      expired: () => this.#setState(part, false, part.failure),
      failed: (error) => this.#setState(part, false, { error, message: this.#explain(error, part) }),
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
    // A failure ends only when a watch opens: the account may have the right to list, and no more.
    this.#setState(part, !part.failure, part.failure)
  }

  #announce(key: string, entry: Entry<T> | undefined, previous: Entry<T> | undefined): void {
    if (entry?.value === previous?.value) return
    this.#guarded(key, () => this.#options.onChange?.(key, entry?.value, previous?.value))
  }

  #setState(part: Part<T>, isCurrent: boolean, failure: Failure | undefined): void {
    const { log, plural, onState } = this.#options
    const isNews = failure?.message !== part.failure?.message
    part.isCurrent = isCurrent
    part.failure = failure
    if (onState) this.#guarded(undefined, onState)
    else if (isNews && failure) log.warn({ cause: failure.message }, `cannot watch ${plural}; retrying`)
    else if (isNews) log.info(`watching ${plural} again`)
  }

  #explain(error: unknown, { namespace }: Part<T>): string {
    if (!hasStatus(error, 403)) return causeOf(error)
    return missingRule({ apiVersion: this.#apiVersion, plural: this.#options.plural, namespace }, ['list', 'watch'])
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
