// The public class. index.d.ts documents it, and the addon does its work.
import { EventEmitter } from 'node:events'
import type * as api from '../index.js'
import { Bridge, type WithBytes } from './bridge/index.js'
import { checkSignInOptions } from './bridge/options.js'
import { Webhooks } from './bridge/webhook.js'
import { type ErrorData, fromData, messageOf, PluginError } from './errors.js'

type Result<Method extends Exclude<keyof api.PluginHost, symbol>> = ReturnType<api.PluginHost[Method]>

export class PluginHost extends EventEmitter<api.HostEvents> implements api.PluginHost {
  readonly #bridge: Bridge
  readonly #webhooks: Webhooks
  readonly #providers: Pick<api.HostOptions, 'providers' | 'providerEnv'>

  constructor(options: api.HostOptions = {}) {
    super()
    this.#bridge = new Bridge(options, (type, event) => this.emit(type, event as never))
    this.#webhooks = new Webhooks(this.#bridge)
    this.#providers = { providers: options.providers, providerEnv: options.providerEnv }
  }

  load(folder: string, options: api.Replace = {}): Result<'load'> {
    return this.#bridge.request('load', { folder, options })
  }

  async discover(folder: string): Result<'discover'> {
    type Found = { plugins: api.UnifiedPluginInfo[]; failures: { folder: string; error: ErrorData }[] }
    const { plugins, failures } = await this.#bridge.request<Found>('discover', { folder })
    return { plugins, failures: failures.map((failure) => ({ ...failure, error: fromData(failure.error) })) }
  }

  async unload(pluginId: string): Promise<void> {
    await this.#bridge.request('unload', { pluginId })
  }

  check(folder: string): Result<'check'> {
    return this.#bridge.request('check', { folder })
  }

  async inspect(archive: string): Result<'inspect'> {
    type Found = Omit<api.Inspection, 'icon' | 'conflict'> & { iconType: string | null; conflict: ErrorData | null }
    const { head, bytes } = await this.#bridge.request<WithBytes<Found>>('inspect', { archive: pathOf(archive) })
    const { iconType, conflict, ...rest } = head
    return {
      ...rest,
      icon: iconType ? { contentType: iconType, bytes } : null,
      conflict: conflict && fromData(conflict),
    }
  }

  async install(archive: string, options: api.Replace = {}): Result<'install'> {
    return this.#bridge.request('install', { archive: pathOf(archive), options })
  }

  async uninstall(pluginId: string): Promise<void> {
    await this.#bridge.request('uninstall', { pluginId })
  }

  plugins(): Result<'plugins'> {
    return this.#bridge.request('plugins')
  }

  async status(pluginId: string): Result<'status'> {
    type Status = Omit<api.PluginStatus, 'error'> & { error?: ErrorData }
    const { error, ...status } = await this.#bridge.request<Status>('status', { pluginId })
    return error ? { ...status, error: fromData(error) } : status
  }

  async icon(pluginId: string): Result<'icon'> {
    const icon = await this.#bridge.request<WithBytes<string> | null>('icon', { pluginId })
    return icon && { contentType: icon.head, bytes: icon.bytes }
  }

  async models(): Result<'models'> {
    this.#bridge.refuseIfClosed()
    const { listProviders }: typeof import('./models.js') = require('./models.js')
    return listProviders(this.#providers.providerEnv ?? process.env, this.#providers.providers ?? [])
  }

  permissions(pluginId: string): Result<'permissions'> {
    return this.#bridge.request('permissions', { pluginId })
  }

  async approve(pluginId: string, permissions?: api.Permissions, options: api.ApproveOptions = {}): Promise<void> {
    await this.#bridge.request('approve', { pluginId, permissions, options })
  }

  async revoke(pluginId: string, permissions?: api.Permissions): Promise<void> {
    await this.#bridge.request('revoke', { pluginId, permissions })
  }

  async configure(pluginId: string, patch: Record<string, unknown>): Result<'configure'> {
    return (await this.configureAll({ [pluginId]: patch }))[0] as api.UnifiedPluginInfo
  }

  async configureAll(patches: Record<string, Record<string, unknown>>): Result<'configureAll'> {
    return this.#bridge.request('configureAll', {
      patches: typeof patches === 'object' && patches ? Object.entries(patches) : patches,
    })
  }

  async setSecret(
    pluginId: string,
    name: string,
    value: string | null,
    options: { seal?: api.Seal } = {},
  ): Promise<void> {
    await this.#bridge.request('setSecret', { pluginId, name, value, options })
  }

  storageUsage(pluginId: string): Result<'storageUsage'> {
    return this.#bridge.request('storageUsage', { pluginId })
  }

  async clearStorage(pluginId: string): Promise<void> {
    await this.#bridge.request('clearStorage', { pluginId })
  }

  secrets(pluginId: string): Result<'secrets'> {
    return this.#bridge.request('secrets', { pluginId })
  }

  async signIn(pluginId: string, name: string, options: api.SignInOptions): Promise<void> {
    checkSignInOptions(options)
    await this.#bridge.signIn(pluginId, name, options)
  }

  tools(): Result<'tools'> {
    return this.#bridge.request('tools')
  }

  call(tool: string, args?: unknown, options?: api.CallOptions): Promise<unknown> {
    return this.#call(tool, args, options, false)
  }

  callTool(tool: string, args?: unknown, options?: api.CallOptions): Result<'callTool'> {
    return this.#call(tool, args, options, true)
  }

  #call<Value>(
    tool: string,
    args: unknown,
    options: api.CallOptions | undefined,
    wantsToolResult: boolean,
  ): Promise<Value> {
    try {
      return this.#bridge.call(String(tool), argumentsJson(args), options, wantsToolResult)
    } catch (error) {
      return Promise.reject(error)
    }
  }

  agents(): Result<'agents'> {
    return this.#bridge.request('agents')
  }

  async notify(channel: string, message: { subject: string; body: string }): Promise<void> {
    await this.#bridge.request('notify', { channel, message: { subject: message?.subject, body: message?.body } })
  }

  webhook(request: Request, options: api.WebhookOptions = {}): Promise<Response> {
    return this.#webhooks.deliver(request, options)
  }

  confinement(): Result<'confinement'> {
    return this.#bridge.request('confinement')
  }

  close(): Promise<void> {
    return this.#bridge.close()
  }
}

/** A download is often at hand as bytes, and turning megabytes of them into JSON would only delay the refusal. */
function pathOf(archive: string): string {
  if (!ArrayBuffer.isView(archive) && !(Object(archive) instanceof ArrayBuffer)) return archive
  throw new PluginError('ERR_CONFIG', 'an archive is given by its path: write the bytes to a file first')
}

function argumentsJson(args: unknown): string {
  try {
    return JSON.stringify(args ?? {}) ?? 'null'
  } catch (cause) {
    throw new PluginError('ERR_INVALID_ARGS', `the arguments must be JSON data: ${messageOf(cause)}`, { cause })
  }
}
