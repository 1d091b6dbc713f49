using System;
using System.Collections.Generic;
using Grpc.Core;
using Uiwire.V1;

namespace Uiwire.Testing;

/// <summary>Which phones to lease, and how to drive them.</summary>
public record PhoneOptions
{
    /// <summary>The service. Without it, the phones open and close their own with <see cref="UiwireClient.Connect"/>.</summary>
    public ChannelBase? Channel { get; init; }

    /// <summary>Which phones will do; by default ANDROID_SERIAL, or any. Under `uiwire lease run`, only its serials count, and choose among the given phones.</summary>
    public DeviceFilter? Filter { get; init; }

    /// <summary>The package under test. Android's dialogs about any other app that hangs are tapped away.</summary>
    public string App { get; init; } = "";

    /// <summary>How long an action or an expectation may wait. 10 s by default.</summary>
    public TimeSpan Timeout { get; init; } = TimeSpan.FromSeconds(10);

    /// <summary>How long to wait for free phones. 10 min by default.</summary>
    public TimeSpan LeaseWait { get; init; } = TimeSpan.FromMinutes(10);

    /// <summary>How long a lease outlives a process that has died. 90 s by default.</summary>
    public TimeSpan LeaseTtl { get; init; } = TimeSpan.FromSeconds(90);

    /// <summary>Shown to others as the holder. A test adds its name.</summary>
    public string Owner { get; init; } = "dotnet";

    /// <summary>Put on every task. A test adds `test`.</summary>
    public IReadOnlyDictionary<string, string> Labels { get; init; } = new Dictionary<string, string>();

    /// <summary>Ports of each phone that reach a port of this machine.</summary>
    public IReadOnlyList<(int Port, int LocalPort)> Reverse { get; init; } = [];

    /// <summary>Reads the pages in web views through DevTools.</summary>
    public bool Devtools { get; init; }

    /// <summary>The folder for failures' files. Null keeps none, here or in the service.</summary>
    public string? EvidenceFolder { get; init; } = "uiwire-evidence";

    /// <summary>The folder of baselines. In a test it defaults to the source file's path plus `-snapshots`.</summary>
    public string? SnapshotFolder { get; init; }

    /// <summary>Rewrites baselines. By default, whether UIWIRE_UPDATE_SNAPSHOTS is 1.</summary>
    public bool UpdateSnapshots { get; init; } = Environment.GetEnvironmentVariable("UIWIRE_UPDATE_SNAPSHOTS") == "1";

    /// <summary>Told of each check that could not be made. By default it writes to standard error.</summary>
    public Action<string> OnWarning { get; init; } = message => Console.Error.WriteLine($"uiwire: {message}");

    /// <summary>Told the path of each file that a failure leaves. By default it writes to standard error.</summary>
    public Action<string> OnEvidence { get; init; } = path => Console.Error.WriteLine($"uiwire evidence: {path}");

    internal TimeProvider Clock { get; init; } = TimeProvider.System;

    internal string TestName { get; init; } = "";
}
