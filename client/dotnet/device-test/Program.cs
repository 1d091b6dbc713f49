// Runs Device.cs. Records stand in for generated requests, so this needs no package.
using System;
using Uiwire;

Environment.SetEnvironmentVariable("ANDROID_SERIAL", "phone");
Environment.SetEnvironmentVariable("UIWIRE_LEASE_ID", "lease");
var device = Device.FromEnvironment();
Expect(new Request("phone", "lease"), device.Fill(new Request("", "")));
Expect(new Request("phone", "lease"), device.Fill(new Request("phone", "")));
Expect(new Request("other", ""), device.Fill(new Request("other", "")));
Expect(new Request("", "other"), device.Fill(new Request("", "other")));
Expect(new SerialOnly("phone"), device.Fill(new SerialOnly("")));

Environment.SetEnvironmentVariable("ANDROID_SERIAL", null);
Environment.SetEnvironmentVariable("UIWIRE_LEASE_ID", null);
Expect(new Request("", ""), Device.FromEnvironment().Fill(new Request("", "")));

try
{
    device.Fill(new object());
    throw new Exception("a request with no serial was accepted");
}
catch (ArgumentException error)
{
    Expect("request", error.ParamName);
}

static void Expect(object expected, object? actual)
{
    if (!expected.Equals(actual)) throw new Exception($"expected {expected}, got {actual}");
}

internal sealed record Request(string Serial, string LeaseId);

internal sealed record SerialOnly(string Serial);
