// What the shared cases leave out, against the guarded services that `./dev clients` starts.
using System;
using System.IO;
using System.Net;
using System.Net.Http;
using System.Net.Sockets;
using System.Threading;
using System.Threading.Tasks;
using Uiwire;

var plain = Environment.GetEnvironmentVariable("TEST_TOKEN_ADDRESS")!;
var tls = Environment.GetEnvironmentVariable("TEST_TLS_ADDRESS")!;
var socket = Environment.GetEnvironmentVariable("TEST_TLS_SOCKET")!;
var mutual = Environment.GetEnvironmentVariable("TEST_MUTUAL_ADDRESS")!;
// The same service, by a name that is not known to be loopback.
var asIfRemote = plain.Replace("127.0.0.1", "127.1");
Environment.CurrentDirectory = Environment.GetEnvironmentVariable("TEST_CREDENTIALS")!;
HttpClient.DefaultProxy = new WebProxy();

Require("lab:443, Tls = True, IsOnThisHost = False", Address.Parse("HTTPS://Lab/"));
Require("lab:80, Tls = False", Address.Parse("http://lab"));
Require("[::1]:1, Tls = , IsOnThisHost = True", Address.Parse("dns:///[::]:1"));
Require("IsOnThisHost = False", Address.Parse("127.0.0.1.invalid:1"));
foreach (var bad in new[] { "", "lab", "lab:0", "http://", "unix:", "[:::]:1", "::1:1", "lab:1\n" })
{
    await Expect("is not HOST:PORT", bad, new());
}
await Expect("the address '***@lab:1' is not", "http://ada:password@lab:1", new());

await Expect("token-holder", plain, new() { TokenFile = "token" });
await Expect("token-holder", plain.Replace("127.0.0.1", "0.0.0.0"), new() { TokenFile = "token" });
await Expect("token-holder", tls, new() { TokenFile = "token", CaFile = "ca.pem" });
await Expect("token-holder", socket, new() { TokenFile = "token", CaFile = "ca.pem" });
await Expect("token-holder", $"http://{asIfRemote}", new() { TokenFile = "token", Tls = false });
await Expect("STATUS_16", plain, new() { Token = "wrong", TokenFile = "token" });
await Expect("UNAVAILABLE: could not connect The SSL", asIfRemote, new() { TokenFile = "token" });
await Expect("UNAVAILABLE: could not connect The SSL", tls, new() { TokenFile = "token", CaFile = "other-ca.pem" });
await Expect("token file absent is missing", plain, new() { TokenFile = "absent" });
await Expect("go together", plain, new() { CertFile = "certificate-holder.pem" });
await Expect("one word", plain, new() { Token = "two words" });

Environment.SetEnvironmentVariable("UIWIRE_TLS_CA", "ca.pem");
Environment.SetEnvironmentVariable("UIWIRE_TLS_CERT", "certificate-holder.pem");
Environment.SetEnvironmentVariable("UIWIRE_TLS_KEY", "certificate-holder.key");
await Expect("certificate-holder", mutual, Credentials.FromEnvironment());
await Expect("UIWIRE_TLS_CERT", $"http://{mutual}", new() { CertFile = "ca.pem", KeyFile = "ca.key" });

using var proxy = Listen();
HttpClient.DefaultProxy = new WebProxy($"http://{proxy.LocalEndpoint}") { Credentials = new NetworkCredential("ada", "pw") };
var asked = Tunnel("200 OK");
await Expect("token-holder", "lab.invalid:1", new() { TokenFile = "token", Tls = false });
Require("CONNECT lab.invalid:1 ", await asked);
Require("Proxy-Authorization: Basic YWRhOnB3", await asked);
foreach (var address in new[] { "http://lab.invalid", "https://lab.invalid" })
{
    asked = Tunnel("502 Bad Gateway");
    await Expect("UNAVAILABLE", address, new());
    Require("CONNECT lab.invalid:", await asked.WaitAsync(TimeSpan.FromSeconds(10)));
}

// It never accepts, so it is as silent as a frozen service.
using var silent = Listen();
using var patient = new BareClient($"{silent.LocalEndpoint}", new());
using var stop = new CancellationTokenSource(100);
Require("CANCELLED", await patient.Call("ListDevices", cancellationToken: stop.Token));

Environment.SetEnvironmentVariable("UIWIRE_KEEPALIVE", "1");
await Expect("UNAVAILABLE: connecting took too long", $"https://{silent.LocalEndpoint}", new());
using var hasty = new BareClient($"{silent.LocalEndpoint}", new());
var upload = new EndlessUpload();
Require("UNAVAILABLE", await hasty.Call("ListDevices", content: upload));
Require("a write failed", (await upload.Failure.Task).Message);

foreach (var bad in new[] { "0", "3601", "1.5", "20s" })
{
    Environment.SetEnvironmentVariable("UIWIRE_KEEPALIVE", bad);
    await Expect("UIWIRE_KEEPALIVE is a whole number", plain, new());
}

// Answers one request to the proxy, and returns it. Every tunnel leads to the plain service.
async Task<string> Tunnel(string status)
{
    var near = new NetworkStream(await proxy.AcceptSocketAsync(), ownsSocket: true);
    var (reader, head) = (new StreamReader(near), "");
    while (await reader.ReadLineAsync() is { Length: > 0 } line) head += $"{line}\n";
    await near.WriteAsync(System.Text.Encoding.ASCII.GetBytes($"HTTP/1.1 {status}\r\nContent-Length: 0\r\n\r\n"));
    if (status != "200 OK") return head;
    var far = new TcpClient();
    await far.ConnectAsync(IPEndPoint.Parse(plain));
    _ = near.CopyToAsync(far.GetStream());
    _ = far.GetStream().CopyToAsync(near);
    return head;
}

static TcpListener Listen()
{
    var listener = new TcpListener(IPAddress.Loopback, 0);
    listener.Start();
    return listener;
}

static async Task Expect(string expected, string address, Credentials credentials)
{
    string outcome;
    try
    {
        using var client = new BareClient(address, credentials);
        var (code, text) = await client.Call("GetServiceInfo");
        outcome = $"{code}: {text}";
    }
    catch (ArgumentException error)
    {
        outcome = error.Message;
    }
    Require(expected, outcome);
}

static void Require(string expected, object outcome)
{
    if (!$"{outcome}".Contains(expected)) throw new Exception($"expected {expected}, got {outcome}");
}

// Keeps what a write threw, since that is what the caller of a streaming upload sees.
internal sealed class EndlessUpload : HttpContent
{
    public TaskCompletionSource<Exception> Failure { get; } = new();

    protected override async Task SerializeToStreamAsync(Stream stream, TransportContext? context)
    {
        try
        {
            while (true) await stream.WriteAsync(new byte[16384]);
        }
        catch (Exception error)
        {
            Failure.SetResult(error);
            throw;
        }
    }

    protected override bool TryComputeLength(out long length)
    {
        length = -1;
        return false;
    }
}
