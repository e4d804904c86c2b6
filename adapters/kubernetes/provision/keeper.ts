import type { Logger } from 'pino'
import { type Mapping, valueAt } from '../../../ingress/resources/document.ts'
import type { Cause } from '../../../ingress/status/verdict.ts'
import { hasStatus } from '../api/api-error.ts'
import type { ApiClient } from '../api/client.ts'
import { Collection } from '../api/collection.ts'
import { type ApiObject, keyOf } from '../api/objects.ts'
import { pathOf } from '../api/paths.ts'
import { digestOf, ownLabels, routerName } from './names.ts'
import { gatewayOwning } from './owned.ts'
import { contains } from './patch.ts'
import { type Blueprint, GENERATED, GENERATED_KINDS, type GeneratedKind, render } from './render.ts'

const FIELD_MANAGER = 'fairlead-controller'

/** An apply with a version that no object has creates one, and fails if one has just appeared. */
const CREATE_ONLY = { resourceVersion: '1' }

/** Makes one Gateway's objects what they should be. A failure that says nothing about them is thrown. */
export class Keeper {
  readonly #client: ApiClient
  readonly #log: Logger
  readonly #signal: AbortSignal
  /** What the last apply sent and left. The server may rewrite a value, as 0.5 to 500m, and that is no drift. */
  readonly #applied = new Map<GeneratedKind, string>()

  constructor(client: ApiClient, log: Logger, signal: AbortSignal) {
    this.#client = client
    this.#log = log
    this.#signal = signal
  }

  /** Stops at the first object that it cannot keep, and says why. `owned` may lag behind the cluster. */
  async keep(blueprint: Blueprint, owned: readonly ApiObject[]): Promise<Cause | undefined> {
    const name = routerName(blueprint.plan.gateway)
    const rendered = render(blueprint)
    for (const kind of GENERATED_KINDS) {
      const known = owned.find((object) => object.kind === kind && object.metadata.name === name)
      if (known && this.#isSettled(kind, known, rendered[kind])) continue
      const failure = await this.#write(kind, rendered[kind], blueprint).catch((error: unknown) => {
        if (!hasStatus(error, 400, 403, 422) && !isMalformed(error)) throw error
        const reason = hasStatus(error, 403) ? 'NoResources' : 'Invalid'
        return { reason, message: `Cannot write ${kind} ${name}: ${(error as Error).message}` }
      })
      if (failure) return failure
    }
    await this.remove(owned.filter(({ metadata }) => metadata.name !== name))
    return undefined
  }

  async remove(objects: readonly ApiObject[]): Promise<void> {
    for (const { kind, metadata } of objects.filter(({ metadata }) => !metadata.deletionTimestamp)) {
      const { namespace, name, uid, resourceVersion } = metadata
      const path = pathOf({ ...GENERATED[kind as GeneratedKind], namespace, name })
      await this.#client.delete(path, { preconditions: { uid, resourceVersion }, signal: this.#signal })
      this.#log.info({ object: `${kind} ${keyOf(metadata)}` }, 'removed')
    }
  }

  async #write(kind: GeneratedKind, wanted: Mapping, blueprint: Blueprint): Promise<Cause | undefined> {
    const { plan, owner } = blueprint
    const signal = this.#signal
    const place = { namespace: plan.gateway.metadata.namespace, name: routerName(plan.gateway) }
    const path = pathOf({ ...GENERATED[kind], ...place })
    let live = await this.#client.find(path, { signal })
    if (live && gatewayOwning(live)?.uid !== owner.uid) {
      const message = `${kind} ${place.name} exists and is not this Gateway's. Remove it, or rename the Gateway.`
      return { reason: 'Conflict', message }
    }
    if (live && this.#isSettled(kind, live, wanted)) return undefined

    const captured = kind === 'Deployment' && (await this.#capturedService(blueprint, wanted, live))
    if (captured) {
      const message = `With spec.infrastructure.labels, Service ${captured} would send its traffic to the routers. Use other labels.`
      return { reason: 'Invalid', message }
    }
    if (live && hasStrayPort(live, wanted)) {
      // An apply cannot remove a port that someone else has added or renumbered.
      const { resourceVersion } = live.metadata
      const patch = { metadata: { resourceVersion }, spec: { ports: portsOf(wanted) } }
      live = await this.#client.mergePatch<ApiObject>(path, patch, { signal })
    }
    const precondition = live ? { resourceVersion: live.metadata.resourceVersion } : CREATE_ONLY
    const body = { ...wanted, metadata: { ...(wanted.metadata as Mapping), ...precondition } }
    const result = await this.#client.apply(path, body, { fieldManager: FIELD_MANAGER, force: true, signal })
    this.#applied.set(kind, fingerprint(result, wanted))
    this.#log.info({ object: `${kind} ${keyOf(place)}` }, live ? 'updated' : 'created')
    return undefined
  }

  #isSettled(kind: GeneratedKind, live: ApiObject, wanted: Mapping): boolean {
    const { apiVersion: _, ...fields } = wanted
    if (contains(live, fields) && !hasStrayPort(live, wanted)) return true
    return this.#applied.get(kind) === fingerprint(live, wanted)
  }

  /** The name of a Service that would select the pods only because of labels that the Gateway is now adding. */
  async #capturedService({ plan }: Blueprint, wanted: Mapping, live?: ApiObject): Promise<string | undefined> {
    const labelsOf = (deployment: unknown): unknown => valueAt(deployment, ['spec', 'template', 'metadata', 'labels'])
    if (contains(labelsOf(live) ?? {}, plan.labels)) return undefined
    const labels = labelsOf(wanted) as Mapping
    const others = Object.fromEntries(Object.entries(labels).filter(([key, value]) => plan.labels[key] !== value))
    let captured: string | undefined
    const services = new Collection(this.#client, { ...GENERATED.Service, namespace: plan.gateway.metadata.namespace })
    await services.list(this.#signal, (service) => {
      const selects = (some: unknown): boolean => contains(some, valueAt(service, ['spec', 'selector']))
      if (selects(labels) && !selects({ ...others, ...ownLabels(plan.gateway) }) && !selects(labelsOf(live))) {
        captured ??= service.metadata.name
      }
    })
    return captured
  }
}

function portsOf(object: Mapping): Mapping[] {
  return (valueAt(object, ['spec', 'ports']) ?? []) as Mapping[]
}

function hasStrayPort(live: ApiObject, wanted: Mapping): boolean {
  const isWanted = ({ port, protocol }: Mapping): boolean =>
    portsOf(wanted).some((each) => each.port === port && each.protocol === protocol)
  return !portsOf(live).every(isWanted)
}

/** It leaves out the status and others' annotations, which keep changing. */
function fingerprint({ metadata, status: _, apiVersion: __, kind: ___, ...body }: ApiObject, wanted: Mapping): string {
  return digestOf(JSON.stringify([wanted, metadata.uid, contains(metadata, wanted.metadata), body]))
}

/** The API server answers 500 to an apply with an unknown field, or a value of the wrong type. */
function isMalformed(error: unknown): boolean {
  return hasStatus(error, 500) && error.message.includes('failed to create typed patch object')
}
