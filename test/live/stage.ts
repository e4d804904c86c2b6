// Declared and live objects, compiled and decided in process.
import { explain } from '../../ingress/explain/explain.ts'
import { Configuration } from '../../ingress/live/configuration.ts'
import { dtabDocument } from '../../ingress/resources/dtab.ts'
import { idFor, idOf } from '../../ingress/resources/resource.ts'
import { RoutingTable } from '../../ingress/routing/routing-table.ts'
import { decideRequest, LISTEN_PORT, toResources } from '../routing/runner/in-process.ts'

export const IGNORING_LIVE = { annotations: { 'fairlead.dev/live': 'ignore' } }

export function dtab(...dentries) {
  return dtabDocument('default', dentries.join(';\n'))
}

/** The namer's own name for port 80 of a Service. */
export function k8s(name) {
  const [service, namespace = 'default'] = name.split('/').reverse()
  return `/#/io.l5d.k8s/${namespace}/80/${service}`
}

const idOfDocument = ({ kind, metadata }) => idFor(kind, metadata.namespace ?? 'default', metadata.name)

export class Stage {
  #revision = 0

  constructor(declared, options = {}) {
    this.configuration = new Configuration(options.dtabNamespace)
    this.view = this.configuration.open({ listenPort: LISTEN_PORT, ...options })
    this.table = new RoutingTable(this.view.compiler.everything())
    this.view.onDelta((delta) => {
      this.delta = JSON.parse(JSON.stringify(delta))
      this.table = new RoutingTable(this.delta, this.table)
    })
    this.declare(...declared)
  }

  get problems() {
    return this.configuration.problems.map(({ severity, object, message }) => `${severity}: ${object}: ${message}`)
  }

  declare(...objects) {
    const changes = new Map(toResources(objects).map((resource) => [idOf(resource), resource]))
    return this.#serve(() => this.configuration.declare(changes, []))
  }

  /** Makes objects live, as an admin unless `more` has a scope. */
  apply(objects, more) {
    return this.#serve(() => this.configuration.goLive(this.entries(objects, more)))
  }

  remove(...ids) {
    return this.#serve(() => this.configuration.goLive(new Map(ids.map((id) => [id, undefined]))))
  }

  entries(objects, more = {}) {
    const revision = ++this.#revision
    const common = { revision, created: revision, author: 'test', scope: 'admin', ...more }
    const documents = JSON.parse(JSON.stringify([objects].flat(2)))
    return new Map(
      documents.map((document) => [idOfDocument(document), { id: idOfDocument(document), document, ...common }]),
    )
  }

  explain(url = 'app.test/', { headers = {}, ...more } = {}) {
    return explain(this.table, { method: 'GET', url, headers: Object.entries(headers), ...more })
  }

  /** The fraction of such requests that each backend gets, or each status that the edge gives. */
  async shares(url, more) {
    const { backends, status } = await this.explain(url, more)
    if (backends.length === 0) return { [status]: 1 }
    const label = ({ name, status }) => status ?? name.replace(/^default\/|:80$/g, '')
    const total = (group) => Number(group.reduce((sum, { share }) => sum + share, 0).toFixed(6))
    return Object.fromEntries([...Map.groupBy(backends, label)].map(([key, group]) => [key, total(group)]))
  }

  decide(request) {
    return decideRequest(this.table, request)
  }

  #serve(change) {
    this.delta = {}
    change()
    return this
  }
}
