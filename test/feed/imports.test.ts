import { join, relative } from 'node:path'
import { rolldown } from 'rolldown'
import { expect, test } from 'vitest'

const ROOT = join(import.meta.dirname, '../..')

test("the feed's client loads no schema, parser, web framework, compiler or Kubernetes client", async () => {
  await using bundle = await rolldown({ input: join(ROOT, 'cli/supply/fed.ts'), platform: 'node' })
  await bundle.generate({})
  const files = (await bundle.watchFiles).map((file) => relative(ROOT, file))
  expect(files).toContain('adapters/feed/follow.ts')
  expect(files.filter((file) => /\/(zod|yaml|hono|compile|@?kubernetes)\//.test(file))).toEqual([])
})
