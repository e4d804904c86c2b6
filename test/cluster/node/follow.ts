import { setTimeout as sleep } from 'node:timers/promises'
import { type Api, ApiError } from '../support/api.ts'

const RETRY_MS = 200

export const idOf = ({ metadata }) => `${metadata.namespace}/${metadata.name}`

/** Resolves to all the objects of a kind, by `namespace/name`, and keeps that map current for good. */
export async function follow(api: Api, kind: string, { changed = (_object) => {}, deleted = (_object) => {} }) {
  const objects = new Map()

  function take({ type, object }): void {
    if (type === 'ERROR') throw new Error(object.message)
    if (type === 'DELETED') {
      objects.delete(idOf(object))
      deleted(object)
    } else {
      objects.set(idOf(object), object)
      changed(object)
    }
  }

  async function list(): Promise<string> {
    const { items, metadata } = await api.request('GET', await api.path(kind, ''))
    const present = new Set(items.map((object) => object.metadata.uid))
    for (const object of objects.values()) if (!present.has(object.metadata.uid)) take({ type: 'DELETED', object })
    for (const object of items) take({ type: 'MODIFIED', object })
    return metadata.resourceVersion
  }

  async function watch(resourceVersion: string): Promise<never> {
    while (true) {
      try {
        for await (const event of api.watch(kind, { resourceVersion })) take(event)
      } catch (error) {
        console.error(`The watch of ${kind} ended: ${error.message}`)
      }
      await sleep(RETRY_MS)
      resourceVersion = await persistently(list)
    }
  }

  void watch(await list())
  return objects
}

/** Repeats a call for as long as the API server is away. Resolves to nothing if it is refused for good. */
export async function persistently<T>(call: () => Promise<T>): Promise<T | undefined> {
  while (true) {
    try {
      return await call()
    } catch (error) {
      if (error instanceof ApiError && error.status < 500 && error.status !== 429)
        return void console.error(error.message)
      await sleep(RETRY_MS)
    }
  }
}
