using System;

namespace Uiwire;

/// <summary>The device for requests that name none, and the lease on it.</summary>
public sealed record Device(string Serial = "", string LeaseId = "")
{
    /// <summary>Reads ANDROID_SERIAL and UIWIRE_LEASE_ID, which `uiwire lease run` sets.</summary>
    public static Device FromEnvironment() => new(
        Environment.GetEnvironmentVariable("ANDROID_SERIAL") ?? "",
        Environment.GetEnvironmentVariable("UIWIRE_LEASE_ID") ?? "");

    /// <summary>
    /// Puts the serial and the lease in a request, and returns it. One that names
    /// another device or lease is left alone, since a lease is for one device.
    /// </summary>
    /// <exception cref="ArgumentException">The request has no serial.</exception>
    public T Fill<T>(T request) where T : class
    {
        // Generated requests share no interface that has these fields.
        var type = request.GetType();
        var serial = type.GetProperty(nameof(Serial))
            ?? throw new ArgumentException($"{type.Name} has no serial", nameof(request));
        var lease = type.GetProperty(nameof(LeaseId));
        if (Differs(serial.GetValue(request), Serial) || Differs(lease?.GetValue(request), LeaseId))
        {
            return request;
        }
        serial.SetValue(request, Serial);
        lease?.SetValue(request, LeaseId);
        return request;
    }

    private static bool Differs(object? given, string ours) => given is string { Length: > 0 } text && text != ours;
}
