import type { Logger } from 'pino'
import { idFor } from '../../../ingress/resources/resource.ts'
import type { ApiClient } from '../api/client.ts'
import { Mirror } from '../api/mirror.ts'
import type { ApiObject, OwnerReference } from '../api/objects.ts'
import { ROUTER_LABEL } from './names.ts'
import { GENERATED, GENERATED_KINDS } from './render.ts'

export function gatewayOwning({ metadata }: ApiObject): OwnerReference | undefined {
  return metadata.ownerReferences?.find(({ controller, kind }) => controller && kind === 'Gateway')
}

/** The generated objects in the cluster, by the id of the Gateway that each names as its owner. */
export class OwnedObjects {
  readonly synced: Promise<unknown>
  readonly #mirrors: Mirror<ApiObject>[]
  readonly #byGateway = new Map<string, Map<string, ApiObject>>()

  constructor(
    client: ApiClient,
    options: { readonly namespaces?: readonly string[]; readonly log: Logger },
    onChange: (gatewayId: string) => void,
  ) {
    this.#mirrors = GENERATED_KINDS.map(
      (kind) =>
        new Mirror<ApiObject>(client, {
          ...GENERATED[kind],
          namespaces: options.namespaces,
          log: options.log,
          labelSelector: ROUTER_LABEL,
          keep: (object) => ({ ...object, kind, metadata: { ...object.metadata, managedFields: undefined } }),
          onChange: (key, object, previous) => {
            const ids = [this.#file(`${kind} ${key}`, previous, false), this.#file(`${kind} ${key}`, object, true)]
            for (const id of new Set(ids)) if (id) onChange(id)
          },
        }),
    )
    this.synced = Promise.all(this.#mirrors.map((mirror) => mirror.synced))
  }

  /** By uid, since a Gateway that had the same name was another. */
  of(gatewayId: string, uid: string): ApiObject[] {
    const objects = [...(this.#byGateway.get(gatewayId)?.values() ?? [])]
    return objects.filter((object) => gatewayOwning(object)?.uid === uid)
  }

  async close(): Promise<void> {
    await Promise.all(this.#mirrors.map((mirror) => mirror.close()))
  }

  #file(key: string, object: ApiObject | undefined, isPresent: boolean): string | undefined {
    const owner = object && gatewayOwning(object)
    if (!owner) return undefined
    const id = idFor('Gateway', object.metadata.namespace ?? '', owner.name)
    const objects = this.#byGateway.get(id) ?? new Map()
    if (isPresent) objects.set(key, object)
    else objects.delete(key)
    if (objects.size > 0) this.#byGateway.set(id, objects)
    else this.#byGateway.delete(id)
    return id
  }
}
