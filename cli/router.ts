import { hostname } from 'node:os'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Logger } from 'pino'
import { type Administered, type AdminOptions, type AdminServer, serveAdmin } from '../adapters/admin/server.ts'
import type { EntryChanges, Follower, FollowOptions } from '../adapters/config-client/follow.ts'
import { type ManifestUpdate, watchManifests } from '../adapters/files/watch-manifests.ts'
import type { Plane, PortState } from '../adapters/node/plane.ts'
import { type RouterLimiter, startRateLimiter } from '../adapters/node/rate/limiters.ts'
import { liveMetrics } from '../adapters/node/telemetry/live-metrics.ts'
import { configurationMetrics } from '../adapters/node/telemetry/router-metrics.ts'
import type { CompileOptions } from '../ingress/compile/context.ts'
import type { Explanation } from '../ingress/explain/explanation.ts'
import type { Question } from '../ingress/explain/question.ts'
import { Configuration } from '../ingress/live/configuration.ts'
import type { View } from '../ingress/live/view.ts'
import { formatProblem, type Problem } from '../ingress/problem.ts'
import { withoutCredentials } from '../ingress/table/export.ts'
import type { Table } from '../ingress/table/table.ts'
import { EXIT, Failure } from './failure.ts'
import { startPlane, type TrafficSettings } from './plane.ts'

export interface RouterSettings {
  readonly manifests: readonly string[]
  readonly configService?: Omit<FollowOptions, 'name' | 'dtabNamespace' | 'log'> & { readonly name?: string }
  readonly compile: CompileOptions
  readonly traffic: TrafficSettings
  readonly admin: AdminOptions
  readonly log: Logger
}

/** How long to wait before trying again a port that a change asked for and that would not open. */
const REOPEN_MS = 2000

/** Wires the sources to the compiler, the compiler to the data plane, and both to the admin API. */
export class Router implements Administered {
  readonly #settings: RouterSettings
  readonly #configuration: Configuration
  readonly #view: View
  #plane: Plane | undefined
  #rateLimiter: RouterLimiter | undefined
  #admin: AdminServer | undefined
  #files: { close(): void } | undefined
  #follower: Follower | undefined
  #reopen: NodeJS.Timeout | undefined
  #ports: PortState = { bound: {}, errors: [] }
  /** Resolves when the last change is being served. */
  #served: void | Promise<void> = undefined
  #unreadable = false
  #updates = 0
  #ready = false
  #isStopping = false

  static async start(settings: RouterSettings): Promise<Router> {
    const router = new Router(settings)
    await router.#start().catch(async (error: unknown) => {
      await router.close()
      throw error
    })
    return router
  }

  private constructor(settings: RouterSettings) {
    this.#settings = settings
    this.#configuration = new Configuration(settings.compile.dtabNamespace)
    this.#configuration.onChange(({ newProblems }) => this.#report(newProblems))
    this.#view = this.#configuration.open(settings.compile)
    this.#view.onDelta((delta) => {
      this.#served = this.#plane?.apply(delta)
      if (delta.listeners && this.#ready) void this.#syncPorts()
    })
  }

  /** The port of the default listener. */
  get port(): number {
    return this.#ports.bound[String(this.#settings.compile.listenPort)] ?? 0
  }

  get adminPort(): number {
    return this.#admin?.port ?? 0
  }

  isReady(): boolean {
    return this.#ready && !this.#isStopping && this.#plane?.isServing() === true
  }

  degradation(): string | undefined {
    const { connected, revision, doubt } = this.#follower?.status() ?? { connected: true }
    if (doubt !== undefined) return 'the config service has lost data'
    if (connected) return undefined
    return `the config service is out of reach, and ${revision === undefined ? 'no live state' : `revision ${revision}`} serves`
  }

  table(): Table {
    return withoutCredentials(this.#view.compiler.table())
  }

  async explain(question: Question): Promise<Explanation> {
    if (!this.#plane) throw new Error('The router is still starting.')
    return this.#plane.explain(question)
  }

  async *metrics(): AsyncGenerator<string> {
    const { compiler } = this.#view
    const { problems } = this.#configuration
    yield* configurationMetrics(compiler.routeCount(), this.#updates, [
      ...problems,
      ...portProblems(this.#ports.errors),
    ])
    if (this.#follower) yield* liveMetrics(this.#follower.status(), this.#configuration.liveObjects())
    yield* this.#rateLimiter?.metrics() ?? []
    yield* this.#plane?.metrics() ?? []
  }

  /** Turns unready, serves on while balancers notice that, then stops accepting and lets what is under way finish. */
  async close(delayMs = 0): Promise<void> {
    this.#isStopping = true
    await sleep(delayMs)
    this.#ready = false
    this.#files?.close()
    clearTimeout(this.#reopen)
    await Promise.all([this.#follower?.close(), this.#plane?.close()])
    await this.#rateLimiter?.close()
    this.#admin?.close()
  }

  /** The admin port opens first, so that probes see "not ready". Traffic ports open last, onto a full table. */
  async #start(): Promise<void> {
    const { admin, manifests, traffic, log } = this.#settings
    const { compiler } = this.#view
    this.#admin = await serveAdmin(this, admin).catch((error: Error) => {
      throw new Failure(`cannot open the admin port: ${error.message}; choose another with --admin`)
    })
    const { rateLimitStore, rateLimitStoreTls } = traffic
    this.#rateLimiter = await startRateLimiter(rateLimitStore, log, rateLimitStoreTls).catch((error: Error) => {
      throw new Failure(error.message, EXIT.usage)
    })
    const plane = await startPlane(traffic, {
      admin: { port: this.#admin.port, addresses: this.#admin.addresses },
      log,
      rateLimiter: this.#rateLimiter,
      everything: () => compiler.everything(),
      portsChanged: () => {
        if (this.#ready) void this.#syncPorts()
      },
    })
    this.#plane = plane
    await plane.apply(compiler.everything())

    this.#files = await watchManifests(manifests, (update) => this.#declare(update))
    if (this.#unreadable) {
      const errors = this.#configuration.problems.filter(({ severity }) => severity === 'error').map(formatProblem)
      throw new Failure(
        ['not starting, as a manifest cannot be read and may hold a protective setting', ...errors].join('\n'),
      )
    }
    await this.#follow()
    this.#ports = await plane.syncPorts()
    const [error] = this.#ports.errors
    if (error)
      throw new Failure(`cannot open a port: ${error}; change --listen, --listen-tls or the Gateway's listener`)
    this.#ready = true
    const { port, adminPort } = this
    const { bound: ports } = this.#ports
    const tlsPort = ports[String(this.#settings.compile.listenTls?.port)]
    log.info({ port, adminPort, tlsPort, ports, routes: compiler.routeCount(), degraded: this.degradation() }, 'ready')
    // The manifests may have changed while the ports were opening.
    void this.#syncPorts()
  }

  /** Resolves once the live state has arrived, or the wait for it is over. */
  async #follow(): Promise<void> {
    const { configService, compile, log } = this.#settings
    if (!configService) return
    const { followConfigService } = await import('../adapters/config-client/follow.ts')
    const name = configService.name ?? `${hostname()}:${this.adminPort}`
    this.#follower = followConfigService(
      { ...configService, name, dtabNamespace: compile.dtabNamespace ?? 'default', log },
      {
        apply: (entries) => this.#goLive(entries),
        trial: (entries) => this.#configuration.tryLive(entries),
        served: () => this.#served,
      },
    )
    await this.#follower.started
  }

  #declare({ changes, problems, unreadable }: ManifestUpdate): void {
    this.#unreadable = unreadable
    this.#configuration.declare(changes, problems)
    this.#serve(changes.size, 'manifests')
  }

  #goLive(entries: EntryChanges): Problem[] {
    const problems = this.#configuration.goLive(entries)
    this.#serve(entries.size, 'config service')
    return problems
  }

  #serve(objects: number, source: string): void {
    this.#updates++
    if (!this.#ready) return
    const announce = (): void => this.#settings.log.info({ objects, source }, 'configuration changed')
    if (objects > 0) void Promise.resolve(this.#served).then(announce)
  }

  #report(problems: readonly Problem[]): void {
    for (const { severity, message, ...place } of problems) {
      this.#settings.log[severity === 'error' ? 'error' : 'warn'](place, message)
    }
  }

  async #syncPorts(): Promise<void> {
    const state = (await this.#plane?.syncPorts()) ?? this.#ports
    clearTimeout(this.#reopen)
    this.#report(portProblems(state.errors.filter((error) => !this.#ports.errors.includes(error))))
    this.#ports = state
    if (state.errors.length > 0 && this.#ready) this.#reopen = setTimeout(() => this.#syncPorts(), REOPEN_MS)
  }
}

function portProblems(errors: readonly string[]): Problem[] {
  return errors.map((error) => ({ severity: 'error', message: `cannot open a Gateway's port: ${error}` }))
}
