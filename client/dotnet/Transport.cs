using System;
using System.Globalization;
using System.IO;
using System.Net;
using System.Net.Http;
using System.Net.Sockets;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Uiwire;

// All that lies beneath a channel. It uses no package, so it can be tested without NuGet.
internal static class Transport
{
    public static (Uri Url, HttpMessageHandler Handler) Create(
        string target, Credentials credentials, Func<IOException, Exception> unavailable)
    {
        var address = Address.Parse(target);
        var keepalive = Keepalive();
        var sockets = new SocketsHttpHandler
        {
            EnableMultipleHttp2Connections = true,
            UseProxy = !address.IsOnThisHost,
            ConnectTimeout = keepalive,
            // .NET looks only every quarter of this, so each step is late by up to that. It takes 1 s at least.
            KeepAlivePingDelay = TimeSpan.FromSeconds(Math.Max(1, keepalive.TotalSeconds * 0.75)),
            KeepAlivePingTimeout = keepalive,
            KeepAlivePingPolicy = HttpKeepAlivePingPolicy.WithActiveRequests,
        };
        var (tls, handler) = credentials.Apply(address, sockets);
        var url = new Uri($"{(tls ? "https" : "http")}://{address.Authority}");
        if (address.SocketPath is { } path)
        {
            var endpoint = new UnixDomainSocketEndPoint(path);
            sockets.ConnectCallback = (_, cancellationToken) => OpenSocket(endpoint, cancellationToken);
        }
        else if (!tls && sockets.UseProxy && HttpProxyFor(url) is { } proxy)
        {
            // .NET asks a proxy for a tunnel only under TLS, and HTTP/2 cannot pass without one.
            sockets.UseProxy = false;
            sockets.ConnectCallback = (_, cancellationToken) => OpenTunnel(proxy, address.Authority, cancellationToken);
        }
        return (url, new OutageHandler(handler, unavailable));
    }

    private static TimeSpan Keepalive()
    {
        var text = Environment.GetEnvironmentVariable("UIWIRE_KEEPALIVE");
        if (string.IsNullOrEmpty(text)) return TimeSpan.FromSeconds(20);
        return int.TryParse(text, CultureInfo.InvariantCulture, out var seconds) && seconds is >= 1 and <= 3600
            ? TimeSpan.FromSeconds(seconds)
            : throw new ArgumentException("UIWIRE_KEEPALIVE is a whole number of seconds, from 1 to 3600");
    }

    private static Uri? HttpProxyFor(Uri url) =>
        !HttpClient.DefaultProxy.IsBypassed(url) && HttpClient.DefaultProxy.GetProxy(url) is { Scheme: "http" or "https" } proxy
            ? proxy
            : null;

    private static async ValueTask<Stream> OpenSocket(EndPoint endpoint, CancellationToken cancellationToken)
    {
        var socket = new Socket(AddressFamily.Unix, SocketType.Stream, ProtocolType.Unspecified);
        try
        {
            await socket.ConnectAsync(endpoint, cancellationToken).ConfigureAwait(false);
            return new NetworkStream(socket, ownsSocket: true);
        }
        catch
        {
            socket.Dispose();
            throw;
        }
    }

    private static async ValueTask<Stream> OpenTunnel(Uri proxy, string authority, CancellationToken cancellationToken)
    {
        using var request = new HttpRequestMessage(HttpMethod.Connect, proxy) { Headers = { Host = authority } };
        if (HttpClient.DefaultProxy.Credentials?.GetCredential(proxy, "Basic") is { UserName.Length: > 0 } login)
        {
            var pair = Encoding.UTF8.GetBytes($"{login.UserName}:{login.Password}");
            request.Headers.ProxyAuthorization = new("Basic", Convert.ToBase64String(pair));
        }
        // The tunnel leaves this pool, and so outlives it.
        using var client = new HttpMessageInvoker(new SocketsHttpHandler { UseProxy = false, AllowAutoRedirect = false });
        var reply = await client.SendAsync(request, cancellationToken).ConfigureAwait(false);
        if (reply.StatusCode == HttpStatusCode.OK)
        {
            return await reply.Content.ReadAsStreamAsync(cancellationToken).ConfigureAwait(false);
        }
        using (reply)
        {
            throw new IOException($"the proxy {proxy.Authority} refused a tunnel, with status {(int)reply.StatusCode}");
        }
    }
}
