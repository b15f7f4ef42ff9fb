import { createHash, randomBytes } from 'node:crypto'
import {
  acceptedContent,
  type CallToolRequestParams,
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  createRequestStateCodec,
  type InputRequiredResult,
  inputRequired,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
  type Transport,
} from '@modelcontextprotocol/server'
import type { PluginError, PluginHost, Progress, ToolInfo, ToolResult } from '../../index.js'
import { printable, printableJson } from '../printable.js'
import { structuredValue } from '../results.js'
import { askDuringRequest, permissionForm, ResumableCall, type RunningCall } from './mcp-permission.js'
import { listTools, outputSchemaOf, watchTools } from './mcp-tool-list.js'
import { type AdapterOptions, offeredTools } from './offered-tools.js'

export interface McpOptions extends AdapterOptions {
  /** How the server introduces itself. Default: this package's name and version. */
  info?: { name: string; version: string }
  /** Whether clients are promised `list_changed`. Default: if this server's connection can carry it. */
  listChanged?: boolean
}

// An answer comes back in a later request, and counts only for the call that was asked about.
const questions = createRequestStateCodec<string>({ key: randomBytes(32) })
/** Begins a request state that names a suspended call. No fingerprint has a space. */
const RESUME = 'resume '
type Outcome = CallToolResult | InputRequiredResult
/** What the client is told of a failed call. */
type Wording = (error: PluginError) => string

const fingerprint = (tool: ToolInfo, args: unknown): string =>
  createHash('sha256')
    .update(JSON.stringify([tool.id, args]))
    .digest('base64url')

const failure = (text: string): CallToolResult => ({ isError: true, content: [{ type: 'text', text }] })

async function question(tool: ToolInfo, args: unknown): Promise<InputRequiredResult> {
  const approval = inputRequired.elicit({
    message: `Run ${printable(tool.id)} with these arguments?\n${printableJson(args, 2)}`,
    // Some clients accept a form with no fields by themselves.
    requestedSchema: {
      type: 'object',
      properties: { approve: { type: 'boolean', title: 'Run this tool' } },
      required: ['approve'],
    },
  })
  return inputRequired({ inputRequests: { approval }, requestState: await questions.mint(fingerprint(tool, args)) })
}

/**
 * HTTP with no session: the connection ends with its one request, so no later notice can follow. The SDK's two such
 * transports are known by their members, since an app that imports the SDK has other classes than `require` gives here.
 */
const servesOneRequest = (transport: Transport): boolean =>
  'writeCommentFrame' in transport || ('sessionIdGenerator' in transport && transport.sessionIdGenerator === undefined)

/** Only from that revision on does each request carry the client's capabilities. */
const isOf2026 = ({ mcpReq }: ServerContext): boolean => CLIENT_CAPABILITIES_META_KEY in (mcpReq.envelope ?? {})

// The low-level `Server`: the tools come and go, and the host has validated their arguments.
export class ToolServer extends Server {
  readonly #host: PluginHost
  readonly #options: McpOptions
  readonly #wording: Wording
  #stopWatching: (() => void) | undefined

  constructor(host: PluginHost, options: McpOptions, wording: Wording = ({ message }) => message) {
    const { name, version } = options.info ?? require('../../package.json')
    const capabilities = { tools: { listChanged: options.listChanged ?? true } }
    super({ name, version }, { capabilities, requestState: { verify: questions.verify } })
    this.#host = host
    this.#options = options
    this.#wording = wording
    this.setRequestHandler('tools/list', async () => ({ tools: await listTools(host, options) }))
    this.setRequestHandler('tools/call', (request, context) => this.#call(request.params, context))
  }

  override async connect(transport: Transport): Promise<void> {
    const canNotify = !servesOneRequest(transport)
    const listChanged = this.#options.listChanged ?? canNotify
    this.registerCapabilities({ tools: { listChanged } })
    await super.connect(transport)
    if (canNotify && listChanged) {
      const onError = (error: Error): void => this.onerror?.(error)
      this.#stopWatching = watchTools(this.#host, this.#options, () => this.sendToolListChanged(), onError)
    }
  }

  protected override _onclose(): void {
    this.#stopWatching?.()
    super._onclose()
  }

  #canAsk({ mcpReq }: ServerContext): boolean {
    const envelope = mcpReq.envelope as Record<string, ClientCapabilities | undefined> | undefined
    const elicitation = (envelope?.[CLIENT_CAPABILITIES_META_KEY] ?? this.getClientCapabilities())?.elicitation
    // Naming no mode means forms.
    return elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined)
  }

  #success(result: ToolResult, tool: ToolInfo): CallToolResult {
    const outputSchema = outputSchemaOf(tool)
    // With a schema, even an array or a number is structured content. The SDK wraps one for a client of 2025.
    const whole = outputSchema ? { ...result, structuredContent: structuredValue(result) } : result
    return this.projectCallToolResult(whole as CallToolResult, outputSchema)
  }

  async #call(params: CallToolRequestParams, context: ServerContext): Promise<Outcome> {
    const { name, arguments: args = {} } = params
    const tool = (await offeredTools(this.#host, this.#options)).find((offered) => offered.name === name)?.tool
    if (!tool) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool named ${name} now.`)
    const { signal, requestState } = context.mcpReq
    const state = requestState<string>()
    const token = state?.startsWith(RESUME) ? state.slice(RESUME.length) : undefined
    if (!token && !(this.#canAsk(context) && isOf2026(context))) {
      const onPermission = this.#canAsk(context) ? askDuringRequest(context) : undefined
      return this.#run(tool, args, context, { signal, onPermission, waitingRequest: () => context })
    }

    const subject = fingerprint(tool, args)
    const call = token
      ? ResumableCall.resume<Outcome>(token, subject, context)
      : new ResumableCall(subject, context, (running) => this.#run(tool, args, context, running))
    if (!call) return failure('ERR_ABORTED: the call that asked this question has ended. Make it again.')
    const next = await call.next()
    if ('result' in next) return next.result
    const permission = inputRequired.elicit(permissionForm(next.request))
    return inputRequired({ inputRequests: { permission }, requestState: await questions.mint(RESUME + next.token) })
  }

  async #run(
    tool: ToolInfo,
    args: unknown,
    context: ServerContext,
    { signal, onPermission, waitingRequest }: RunningCall,
  ): Promise<Outcome> {
    const { requestState, inputResponses } = context.mcpReq
    let unasked = false
    const onApproval = (): boolean => {
      unasked = requestState() !== fingerprint(tool, args)
      return !unasked && acceptedContent(inputResponses, 'approval')?.approve === true
    }
    let notified = Promise.resolve()
    const notify = (update: Progress): void => {
      const request = waitingRequest()?.mcpReq
      const progressToken = request?._meta?.progressToken
      if (!request || progressToken === undefined) return
      const notification = { method: 'notifications/progress', params: { progressToken, ...update } }
      notified = notified.then(() => request.notify(notification)).catch((error) => this.onerror?.(error))
    }
    const onProgress = context.mcpReq._meta?.progressToken === undefined ? undefined : notify
    try {
      const options = { signal, onApproval, onPermission, onProgress, page: this.#options.page?.(tool) }
      // A client ignores progress that comes after the result.
      return this.#success(await this.#host.callTool(tool.id, args, options).finally(() => notified), tool)
    } catch (error) {
      const { code } = error as PluginError
      const message = this.#wording(error as PluginError)
      if (code !== 'ERR_DECLINED' || !unasked) return failure(code ? `${code}: ${message}` : message)
      if (this.#canAsk(context)) return question(tool, args)
      return failure(
        `${code}: ${tool.id} needs the user's approval, and this MCP client has no elicitation to ask with.`,
      )
    }
  }
}
