import { once } from 'node:events'
import type { PluginError } from 'aip-host'
import { type Command, interrupted } from '../command.js'
import { prepareServing } from '../views.js'
import { inCliWords } from '../wording.js'

/** This command has no `--timeout` to advise. */
function wording(error: PluginError): string {
  const message = inCliWords(error)
  return error.code === 'ERR_TIMEOUT' ? message.replace(', or raise --timeout', '') : message
}

export const mcp: Command = {
  summary: 'Be an MCP server on stdio for the installed plugins, and those in the given folders',
  usage: '[folder ...]',
  arity: [0, Infinity],
  async run({ args, home, out }) {
    await prepareServing(home, out, args)
    const { serveStdio } =
      require('@modelcontextprotocol/server/stdio') as typeof import('@modelcontextprotocol/server/stdio')
    const { ToolServer } = require('../../adapters/mcp-server.js') as typeof import('../../adapters/mcp-server.js')
    const connection = serveStdio(() => new ToolServer(home.host, {}, wording), {
      onerror: ({ message }) => out.event({ error: { message } }, [[message]]),
    })
    await Promise.race([interrupted(), once(process.stdin, 'end')])
    await connection.close()
  },
}
