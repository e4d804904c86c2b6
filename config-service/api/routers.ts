import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response'
import * as z from 'zod'
import { compareText } from '../../ingress/text.ts'
import { LIMITS } from '../limits.ts'
import { Refusal } from '../refusal.ts'
import { serves } from '../routers/roster.ts'
import type { Service } from '../service.ts'
import { readJson } from './bodies.ts'
import { type App, type Call, json, serve } from './endpoint.ts'
import { noQuery, wholeNumber } from './queries.ts'
import { problemShape, revisionNumber, routerList } from './replies.ts'

const NDJSON = 'application/x-ndjson'

/** A router's words reach logs, terminals and other people's replies. */
const word = z.string().regex(/^\P{Cc}{0,253}$/u, 'write up to 253 printable characters')

// Neither is strict, so that a newer router can add to them.
const watchQuery = z.object({
  since: wholeNumber.optional().describe('The last revision seen. Without it, the watch starts with a snapshot'),
  epoch: word.optional(),
  stamp: word.optional(),
  time: wholeNumber.optional(),
  router: word.optional().describe('This and the rest are for routers'),
  connection: wholeNumber.default(0),
  name: word.default(''),
  dtabNamespace: word.default(''),
  relays: word.optional().describe('"true" from a controller, which speaks for its routers and is not one'),
})

const progress = z.object({
  id: word,
  connection: z.int().min(0),
  name: word,
  serving: z.object({ epoch: word, revision: revisionNumber, stamp: word, time: z.number() }).optional(),
})

const report = progress.extend({
  dtabNamespace: word,
  problems: z.array(problemShape),
  trial: word.optional(),
  relayed: z.array(progress.extend({ gone: z.boolean().optional() })).optional(),
})

const event = z.looseObject({ type: z.enum(['snapshot', 'revision', 'heartbeat', 'trial']) })

export function serveRouters(app: App, { replica, fleet, watches, streams }: Service): void {
  serve(
    app,
    {
      method: 'get',
      path: '/v1/watch',
      summary: 'Follow every change',
      role: 'reader',
      query: watchQuery,
      reply: { [NDJSON]: event },
    },
    async (call, { since: revision, epoch, stamp, time, router: id, relays, ...identity }) => {
      if (call.req.method === 'HEAD') return call.body(null, 200, { 'Content-Type': NDJSON })
      if (id !== undefined) requireWholeView(call)
      const from = revision === undefined ? undefined : { revision, epoch, stamp, time }
      const serving = from && epoch && stamp && time !== undefined ? { ...from, epoch, stamp, time } : undefined
      const relayed = relays === 'true' ? [] : undefined
      const router = id === undefined ? undefined : { id, ...identity, serving, problems: [], relayed }
      await watches.open({ caller: call.var.caller, from: router ? serving : from, router }, () =>
        streams.open(call.env.outgoing, NDJSON, call.var.isStillAllowed),
      )
      return RESPONSE_ALREADY_SENT
    },
  )

  serve(
    app,
    {
      method: 'post',
      path: '/v1/routers',
      summary: 'Say what a router serves',
      role: 'reader',
      query: noQuery,
      body: json(report),
    },
    async (call) => {
      requireWholeView(call)
      fleet.tell({ type: 'reported', router: await readJson(call, report, LIMITS.report) })
      return call.body(null, 204)
    },
  )

  serve(
    app,
    {
      method: 'get',
      path: '/v1/routers',
      summary: 'List the connected routers',
      role: 'reader',
      query: noQuery,
      reply: json(routerList),
    },
    async (call) => {
      const { head } = await replica.read()
      const items = fleet.roster.connected().map((router) => ({
        name: router.name,
        dtabNamespace: router.dtabNamespace,
        revision: router.serving?.revision,
        current: head.doubt === undefined && serves(router, head),
        lastSeen: new Date(router.lastSeen).toISOString(),
      }))
      items.sort((a, b) => compareText(a.name, b.name))
      return call.json({ revision: head.revision, doubt: head.doubt, items })
    },
  )
}

/** A router must see every policy, and a team must not be able to pose as one. */
function requireWholeView({ var: { caller } }: Call): void {
  if (caller.team) throw new Refusal(403, `A router needs a token without namespaces, and ${caller.name} has some.`)
}
