// Runs Credentials.cs against the guarded services that `./dev clients` starts.
// A bare HTTP/2 request stands in for Grpc.Net.Client, so this needs no package.
using System;
using System.Linq;
using System.Net;
using System.Net.Http;
using System.Threading.Tasks;
using Uiwire;

var plain = Environment.GetEnvironmentVariable("TEST_TOKEN_ADDRESS")!;
var tls = Environment.GetEnvironmentVariable("TEST_TLS_ADDRESS")!;
var mutual = Environment.GetEnvironmentVariable("TEST_MUTUAL_ADDRESS")!;
// The same service, by a name that is not known to be loopback.
var asIfRemote = plain.Replace("127.0.0.1", "127.1");
Environment.CurrentDirectory = Environment.GetEnvironmentVariable("TEST_CREDENTIALS")!;

await Expect("token-holder", plain, new() { TokenFile = "token" });
await Expect("token-holder", tls, new() { TokenFile = "token", CaFile = "ca.pem" });
await Expect("token-holder", asIfRemote, new() { TokenFile = "token", Tls = false });
await Expect("status 16", plain, new() { Token = "wrong", TokenFile = "token" });
await Expect("SecureConnectionError", asIfRemote, new() { TokenFile = "token" });
await Expect("SecureConnectionError", tls, new() { TokenFile = "token", CaFile = "other-ca.pem" });
await Expect("token file absent is missing", plain, new() { TokenFile = "absent" });
await Expect("go together", plain, new() { CertFile = "certificate-holder.pem" });
await Expect("one word", plain, new() { Token = "two words" });

Environment.SetEnvironmentVariable("UIWIRE_TLS_CA", "ca.pem");
Environment.SetEnvironmentVariable("UIWIRE_TLS_CERT", "certificate-holder.pem");
Environment.SetEnvironmentVariable("UIWIRE_TLS_KEY", "certificate-holder.key");
await Expect("certificate-holder", mutual, Credentials.FromEnvironment());

static async Task Expect(string expected, string address, Credentials credentials)
{
    string outcome;
    try
    {
        outcome = await GetServiceInfo(address, credentials);
    }
    catch (ArgumentException error)
    {
        outcome = error.Message;
    }
    catch (HttpRequestException error)
    {
        outcome = error.HttpRequestError.ToString();
    }
    if (!outcome.Contains(expected)) throw new Exception($"expected {expected}, got {outcome}");
}

static async Task<string> GetServiceInfo(string address, Credentials credentials)
{
    var (tls, handler) = credentials.Apply(address, new SocketsHttpHandler { UseProxy = false });
    using var client = new HttpClient(handler)
    {
        DefaultRequestVersion = HttpVersion.Version20,
        DefaultVersionPolicy = HttpVersionPolicy.RequestVersionExact,
        DefaultRequestHeaders = { { "te", "trailers" } },
    };
    var emptyMessage = new ByteArrayContent(new byte[5]) { Headers = { ContentType = new("application/grpc") } };
    using var reply = await client.PostAsync(
        $"{(tls ? "https" : "http")}://{address}/uiwire.v1.DeviceService/GetServiceInfo", emptyMessage);
    var status = reply.Headers.Concat(reply.TrailingHeaders).First(header => header.Key == "grpc-status");
    return $"status {status.Value.First()}: {await reply.Content.ReadAsStringAsync()}";
}
