using System;
using System.Globalization;
using System.Net;
using System.Text.RegularExpressions;

namespace Uiwire;

// Tls is what the scheme says, if there is one.
internal sealed record Address(string Authority, bool? Tls, bool IsOnThisHost, string? SocketPath = null)
{
    private const string Form = @"\A(https?://|dns:///)?([a-z0-9_.-]+|\[[0-9a-f:.]+\])(?::([0-9]{1,5}))?/?\z";

    public static Address Parse(string text)
    {
        if (text.StartsWith("unix:", StringComparison.Ordinal) && text["unix:".Length..] is { Length: > 0 } path)
        {
            // A socket has no host, but a channel and a certificate must have one.
            return new("localhost", Tls: null, IsOnThisHost: true, path);
        }
        var parts = Regex.Match(text.ToLowerInvariant(), Form).Groups;
        bool? tls = parts[1].Value switch { "https://" => true, "http://" => false, _ => null };
        // .NET will not connect to an unspecified address, which elsewhere means this host.
        var host = parts[2].Value switch { "0.0.0.0" => "127.0.0.1", "[::]" => "[::1]", var other => other };
        var port = parts[3].Success
            ? int.Parse(parts[3].Value, CultureInfo.InvariantCulture)
            : tls switch { true => 443, false => 80, null => 0 };
        var authority = $"{host}:{port}";
        if (text.Length >= 300 || port is < 1 or > 65535 || !Uri.TryCreate($"http://{authority}", UriKind.Absolute, out _))
        {
            // A user name, a query or a fragment may be a secret.
            var shown = Regex.Replace(Regex.Replace(text, "(?s)^.*@", "***@"), "(?s)[?#].*", "?***");
            throw new ArgumentException(
                $"the address '{shown}' is not HOST:PORT, http://HOST:PORT, https://HOST:PORT or unix:PATH");
        }
        return new(authority, tls, IsLoopback(host));
    }

    private static bool IsLoopback(string host) =>
        host is "localhost" or "[::1]"
        || (IPAddress.TryParse(host, out var ip) && ip.ToString() == host && IPAddress.IsLoopback(ip));
}
