using System;
using System.IO;
using System.Linq;
using System.Net.Http;
using System.Net.Security;
using System.Security.Cryptography.X509Certificates;
using System.Threading;
using System.Threading.Tasks;

namespace Uiwire;

/// <summary>What to present to the service. All of it is optional.</summary>
public sealed class Credentials
{
    /// <summary>UIWIRE_TOKEN.</summary>
    public string? Token { get; set; }

    /// <summary>UIWIRE_TOKEN_FILE: holds the token, if that is unset.</summary>
    public string? TokenFile { get; set; }

    /// <summary>UIWIRE_TLS_CA: trusted in place of the system's roots.</summary>
    public string? CaFile { get; set; }

    /// <summary>UIWIRE_TLS_CERT: for mutual TLS, with <see cref="KeyFile"/>.</summary>
    public string? CertFile { get; set; }

    /// <summary>UIWIRE_TLS_KEY.</summary>
    public string? KeyFile { get; set; }

    /// <summary>
    /// UIWIRE_TLS, 1 or 0. Null means TLS if the address starts with https://, if any of the
    /// three files above is named, or if a token would otherwise leave this host in the clear.
    /// </summary>
    public bool? Tls { get; set; }

    /// <summary>Reads the variables named above.</summary>
    public static Credentials FromEnvironment() => new()
    {
        Token = Environment.GetEnvironmentVariable("UIWIRE_TOKEN"),
        TokenFile = Environment.GetEnvironmentVariable("UIWIRE_TOKEN_FILE"),
        CaFile = Environment.GetEnvironmentVariable("UIWIRE_TLS_CA"),
        CertFile = Environment.GetEnvironmentVariable("UIWIRE_TLS_CERT"),
        KeyFile = Environment.GetEnvironmentVariable("UIWIRE_TLS_KEY"),
        Tls = Environment.GetEnvironmentVariable("UIWIRE_TLS") is { Length: > 0 } tls ? tls != "0" : null,
    };

    // Sets up the handler and wraps it.
    internal (bool Tls, HttpMessageHandler Handler) Apply(Address address, SocketsHttpHandler handler)
    {
        if (string.IsNullOrEmpty(CertFile) != string.IsNullOrEmpty(KeyFile))
        {
            throw new ArgumentException("a client certificate and its key go together");
        }
        var token = (string.IsNullOrEmpty(Token) ? Read("token", TokenFile) ?? "" : Token).Trim();
        var (ca, cert, key) = (Read("CA", CaFile), Read("certificate", CertFile), Read("key", KeyFile));
        if (token.Any(c => c is < '!' or > '~'))
        {
            throw new ArgumentException("a token is one word of printable ASCII");
        }
        var tls = UsesTls(address, hasToken: token != "");
        if (tls && ca != null) handler.SslOptions.CertificateChainPolicy = TrustOnly(ca);
        if (tls && cert != null) handler.SslOptions.ClientCertificateContext = Identity(cert, key);
        return (tls, token == "" ? handler : new BearerToken(token, handler));
    }

    private bool UsesTls(Address address, bool hasToken)
    {
        if (address.Tls == true && Tls == false)
        {
            throw new ArgumentException("the address starts with https://, but UIWIRE_TLS=0 turns TLS off");
        }
        var need = Tls switch
        {
            true => "UIWIRE_TLS=1 asks for it",
            false => null,
            _ when !string.IsNullOrEmpty(CaFile) => "UIWIRE_TLS_CA names a CA",
            _ when !string.IsNullOrEmpty(CertFile) => "UIWIRE_TLS_CERT names a certificate",
            _ when hasToken && !address.IsOnThisHost =>
                "the token would leave this host in the clear; use https://, or allow that with UIWIRE_TLS=0",
            _ => null,
        };
        if (address.Tls == false && need != null)
        {
            throw new ArgumentException($"the address starts with http://, which has no TLS, but {need}");
        }
        return address.Tls ?? need != null;
    }

    private static X509ChainPolicy TrustOnly(string ca)
    {
        var policy = new X509ChainPolicy
        {
            TrustMode = X509ChainTrustMode.CustomRootTrust,
            // As SslStream does when it has no policy.
            RevocationMode = X509RevocationMode.NoCheck,
        };
        policy.CustomTrustStore.ImportFromPem(ca);
        return policy;
    }

    private static SslStreamCertificateContext Identity(string cert, string? key)
    {
        using var pair = X509Certificate2.CreateFromPem(cert, key);
        var chain = new X509Certificate2Collection();
        chain.ImportFromPem(cert);
        // Windows cannot do TLS with a key that came straight from PEM.
        var pkcs12 = pair.Export(X509ContentType.Pkcs12);
#if NET9_0_OR_GREATER
        var leaf = X509CertificateLoader.LoadPkcs12(pkcs12, password: null);
#else
        var leaf = new X509Certificate2(pkcs12);
#endif
        return SslStreamCertificateContext.Create(leaf, chain, offline: true);
    }

    private static string? Read(string what, string? path)
    {
        if (string.IsNullOrEmpty(path)) return null;
        var problem = $"the {what} file {path} is missing, unreadable or empty";
        try
        {
            return File.ReadAllText(path) is { Length: > 0 } text ? text : throw new ArgumentException(problem);
        }
        catch (Exception cause) when (cause is IOException or UnauthorizedAccessException)
        {
            throw new ArgumentException(problem, cause);
        }
    }

    private sealed class BearerToken(string token, HttpMessageHandler inner) : DelegatingHandler(inner)
    {
        protected override Task<HttpResponseMessage> SendAsync(
            HttpRequestMessage request, CancellationToken cancellationToken)
        {
            request.Headers.Authorization = new("Bearer", token);
            return base.SendAsync(request, cancellationToken);
        }
    }
}
