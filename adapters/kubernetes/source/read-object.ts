import { hash } from 'node:crypto'
import { type Problem, problemAt } from '../../../ingress/problem.ts'
import { type Mapping, valueAt } from '../../../ingress/resources/document.ts'
import { parseResource } from '../../../ingress/resources/parse.ts'
import { idFor, type Resource } from '../../../ingress/resources/resource.ts'
import type { ApiObject } from '../api/objects.ts'
import type { Observed } from '../cluster.ts'
import { isOfAnotherClass } from './named-holders.ts'
import { trim } from './trim.ts'
import { type HolderKind, type ListedKind, WATCHED } from './watched-kinds.ts'

/** All that is kept of one version of an object. */
export interface Reading {
  readonly id: string
  /** Of the fields that routing reads. While it stays the same, so do `resource` and `problems`. */
  readonly digest: string
  /**
   * For an invalid object its stand-in, if any. An earlier, valid version is never kept in its place, since a replica
   * that started later would serve something else.
   */
  readonly resource?: Resource
  readonly problems?: readonly Problem[]
  readonly observed?: Observed
}

export interface ReadContext {
  readonly kind: ListedKind | HolderKind
  readonly apiVersion: string
  readonly ingressClasses?: readonly string[]
}

/** Gives `previous` itself if nothing that is kept has changed. */
export function readObject(object: ApiObject, previous: Reading | undefined, context: ReadContext): Reading {
  const { kind, apiVersion } = context
  const document = trim(kind, apiVersion, object)
  const digest = hash('sha256', JSON.stringify(document), 'base64')
  const observed = observe(object, context)
  if (digest === previous?.digest) return observed || previous.observed ? { ...previous, observed } : previous

  const id = idFor(kind, object.metadata.namespace ?? '', object.metadata.name)
  const { resource, problems } = parse(id, document)
  const isAnothers = resource && isOfAnotherClass(resource, context.ingressClasses)
  return { id, digest, resource, problems: isAnothers ? undefined : problems, observed }
}

function parse(id: string, document: Mapping): Pick<Reading, 'resource' | 'problems'> {
  // Whoever may write a slice could otherwise do what an ExternalName Service does, while those are turned off.
  if (document.addressType === 'FQDN') {
    const message = 'FQDN is not supported in a cluster, so this slice is left out; list IP addresses'
    return { problems: [problemAt('warning', id, undefined, ['addressType'], message)] }
  }
  const result = parseResource(document)
  switch (result.outcome) {
    case 'valid':
      return { resource: result.resource }
    case 'invalid':
      return { resource: result.standIn, problems: result.problems }
    case 'unsupported':
      return { problems: result.problems }
    case 'unrelated':
      return {}
  }
}

function observe(object: ApiObject, { kind, apiVersion }: ReadContext): Observed | undefined {
  if (kind === 'Secret' || kind === 'ConfigMap') return undefined
  const { plural, isObserved } = WATCHED[kind]
  if (!isObserved && valueAt(object, ['spec', 'type']) !== 'LoadBalancer') return undefined
  const { namespace, name, uid, resourceVersion, generation, deletionTimestamp } = object.metadata
  const isDeleting = deletionTimestamp ? true : undefined
  const status = JSON.stringify(object.status)
  return { apiVersion, kind, plural, namespace, name, uid, resourceVersion, generation, isDeleting, status }
}
