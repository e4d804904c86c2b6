import { type Problem, problemAt } from '../../../ingress/problem.ts'
import { idFor } from '../../../ingress/resources/resource.ts'
import { Backoff } from '../../backoff.ts'
import { causeOf, hasStatus, missingRule } from '../api/api-error.ts'
import type { ApiClient } from '../api/client.ts'
import { Mirror } from '../api/mirror.ts'
import { type ApiObject, keyOf } from '../api/objects.ts'
import { type Location, pathOf } from '../api/paths.ts'
import type { HolderName } from './named-holders.ts'
import type { WatchOptions } from './options.ts'
import { type Reading, readObject } from './read-object.ts'
import { HOLDER_PLURALS, type HolderKind } from './watched-kinds.ts'

const MOST_AT_ONCE = 16

/** While it is held, the Secrets and ConfigMaps that it names are kept current. */
export interface Claim {
  /** Each has been read, or is known to be missing or forbidden. */
  isSettled(): boolean
  release(): void
}

export interface HolderEvents {
  changed(id: string, reading: Reading | undefined): void
  /** A claim may have settled, or a failure may have begun or ended. */
  stirred(): void
}

interface Holder extends HolderName {
  readonly id: string
  readonly life: AbortController
  readonly backoff: Backoff
  claims: number
  isSettled: boolean
  isFetching: boolean
  /** It has changed since the last fetch began. */
  isStale: boolean
  version?: string
  reading?: Reading
}

/** The Secrets and ConfigMaps that something names. Of the others, only the names and versions are known. */
export class Holders {
  /** The resourceVersion of each. */
  readonly indexes: Readonly<Record<HolderKind, Mirror<string>>>
  /** When a holder last settled, by `performance.now()`. */
  lastSettledAt = 0
  readonly #client: ApiClient
  readonly #options: WatchOptions
  readonly #events: HolderEvents
  readonly #claimed = new Map<string, Holder>()
  readonly #queue = new Set<Holder>()
  readonly #failures = new Map<Holder, string>()
  #underWay = 0

  constructor(client: ApiClient, options: WatchOptions, events: HolderEvents) {
    this.#client = client
    this.#options = options
    this.#events = events
    this.indexes = { Secret: this.#index('Secret'), ConfigMap: this.#index('ConfigMap') }
  }

  get isSettled(): boolean {
    return this.#claimed.values().every(({ isSettled }) => isSettled)
  }

  failures(): Iterable<string> {
    return this.#failures.values()
  }

  /** Undefined if there is nothing to claim. */
  claim(names: readonly HolderName[]): Claim | undefined {
    const { namespaces } = this.#options
    const watched = names.filter(({ namespace }) => namespaces?.includes(namespace) ?? true)
    if (watched.length === 0) return undefined
    const holders = watched.map(
      (name) => this.#claimed.get(idFor(name.kind, name.namespace, name.name)) ?? this.#add(name),
    )
    for (const holder of holders) holder.claims++
    return {
      isSettled: () => holders.every(({ isSettled }) => isSettled),
      release: () => {
        for (const holder of holders.splice(0)) if (--holder.claims === 0) this.#drop(holder)
      },
    }
  }

  async close(): Promise<void> {
    this.#queue.clear()
    for (const { life } of this.#claimed.values()) life.abort()
    await Promise.all(Object.values(this.indexes).map((index) => index.close()))
  }

  #index(kind: HolderKind): Mirror<string> {
    const { namespaces, log, tuning } = this.#options
    return new Mirror<string>(this.#client, {
      ...tuning,
      apiVersion: 'v1',
      plural: HOLDER_PLURALS[kind],
      metadataOnly: true,
      namespaces,
      log,
      keep: ({ metadata }) => metadata.resourceVersion,
      onChange: (key) => {
        const [namespace = '', name = ''] = key.split('/')
        const holder = this.#claimed.get(idFor(kind, namespace, name))
        if (holder) this.#check(holder)
      },
      onState: () => {
        // One that came and went between two lists is no change to the index.
        if (this.indexes[kind].isCurrent) {
          for (const holder of this.#claimed.values()) if (holder.kind === kind && holder.version) this.#check(holder)
        }
        this.#events.stirred()
      },
    })
  }

  /** It is asked for even if the index lacks it, since the two watches that are involved keep no order. */
  #add(name: HolderName): Holder {
    const id = idFor(name.kind, name.namespace, name.name)
    const state = { claims: 0, isSettled: false, isFetching: false, isStale: false }
    const holder: Holder = { ...name, ...state, id, life: new AbortController(), backoff: new Backoff() }
    this.#claimed.set(id, holder)
    this.#enqueue(holder)
    return holder
  }

  #drop(holder: Holder): void {
    holder.life.abort()
    this.#claimed.delete(holder.id)
    this.#queue.delete(holder)
    this.#failures.delete(holder)
    this.#set(holder, undefined)
  }

  #check(holder: Holder): void {
    if (holder.isFetching) holder.isStale = true
    else if (this.#indexedVersion(holder) !== holder.version) this.#enqueue(holder)
  }

  #indexedVersion(holder: Holder): string | undefined {
    return this.indexes[holder.kind].get(keyOf(holder))
  }

  #enqueue(holder: Holder): void {
    if (!holder.life.signal.aborted) this.#queue.add(holder)
    this.#fetchMore()
  }

  #fetchMore(): void {
    for (const holder of this.#queue) {
      if (this.#underWay >= MOST_AT_ONCE) return
      this.#queue.delete(holder)
      void this.#fetch(holder)
    }
  }

  /** A holder counts as being fetched through the wait after a failure, but takes no other's turn then. */
  async #fetch(holder: Holder): Promise<void> {
    const { signal } = holder.life
    holder.isFetching = true
    holder.isStale = false
    try {
      const object = await this.#get(holder)
      signal.throwIfAborted()
      this.#take(holder, object)
      holder.isFetching = false
      if (holder.isStale) this.#check(holder)
    } catch (error) {
      if (signal.aborted) return
      this.#fail(holder, error)
      await holder.backoff.wait(signal, error)
      this.#enqueue(holder)
    }
  }

  async #get(holder: Holder): Promise<ApiObject | undefined> {
    this.#underWay++
    try {
      return await this.#client.find(pathOf(locationOf(holder)), { signal: holder.life.signal })
    } finally {
      this.#underWay--
      this.#fetchMore()
    }
  }

  #take(holder: Holder, object: ApiObject | undefined): void {
    holder.version = object?.metadata.resourceVersion
    holder.backoff.reset()
    this.#failures.delete(holder)
    this.#set(holder, object && readObject(object, holder.reading, { kind: holder.kind, apiVersion: 'v1' }))
    this.#settle(holder)
  }

  /** What was read before stays, unless the index shows that it has been deleted. */
  #fail(holder: Holder, error: unknown): void {
    if (this.#indexedVersion(holder) === undefined && holder.reading?.resource) this.#set(holder, undefined)
    if (!hasStatus(error, 403)) {
      this.#failures.set(holder, causeOf(error))
      this.#events.stirred()
      return
    }
    const message = missingRule(locationOf(holder), ['get'])
    const problems: Problem[] = [problemAt('error', holder.id, undefined, [], `cannot be read: ${message}`)]
    this.#failures.set(holder, message)
    if (!holder.reading?.problems) this.#set(holder, { ...holder.reading, id: holder.id, digest: '', problems })
    this.#settle(holder)
  }

  #settle(holder: Holder): void {
    if (!holder.isSettled) this.lastSettledAt = performance.now()
    holder.isSettled = true
    this.#events.stirred()
  }

  #set(holder: Holder, reading: Reading | undefined): void {
    if (reading === holder.reading) return
    holder.reading = reading
    this.#events.changed(holder.id, reading)
  }
}

function locationOf({ kind, namespace, name }: HolderName): Location {
  return { apiVersion: 'v1', plural: HOLDER_PLURALS[kind], namespace, name }
}
