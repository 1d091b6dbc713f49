using System;
using System.Threading;
using System.Threading.Tasks;
using Google.Protobuf;
using Grpc.Core;
using Grpc.Net.Client;
using Uiwire.V1;

namespace Uiwire;

/// <summary>What the generated stubs lack. Make calls with the stubs themselves.</summary>
public static class UiwireClient
{
    /// <summary>UIWIRE_ADDRESS, or else 127.0.0.1:50051.</summary>
    public static string DefaultAddress =>
        Environment.GetEnvironmentVariable("UIWIRE_ADDRESS") is { Length: > 0 } address
            ? address
            : "127.0.0.1:50051";

    /// <summary>
    /// A channel to HOST:PORT, http://HOST:PORT, https://HOST:PORT or unix:PATH. It connects on
    /// the first call. The credentials default to those in the environment. An open call fails
    /// as Unavailable once the service has been silent for about twice UIWIRE_KEEPALIVE, which
    /// is 20 seconds by default.
    /// </summary>
    /// <exception cref="ArgumentException">
    /// The address or UIWIRE_KEEPALIVE cannot be parsed, or the credentials are incomplete,
    /// cannot be read or contradict the address.
    /// </exception>
    public static GrpcChannel Connect(string? address = null, Credentials? credentials = null)
    {
        var (url, handler) = Transport.Create(
            address ?? DefaultAddress,
            credentials ?? Credentials.FromEnvironment(),
            cause => new RpcException(new Status(StatusCode.Unavailable, cause.Message, cause)));
        return GrpcChannel.ForAddress(url, new GrpcChannelOptions
        {
            // Each request's `max_reply_bytes` is the limit.
            MaxReceiveMessageSize = null,
            HttpHandler = handler,
            DisposeHttpClient = true,
            // gRPC would wait up to two minutes to notice a service that has restarted.
            InitialReconnectBackoff = TimeSpan.FromMilliseconds(200),
            MaxReconnectBackoff = TimeSpan.FromMilliseconds(500),
        });
    }

    /// <summary>
    /// The detail of a failed call. Null when the failure did not come from the
    /// service, as when it cannot be reached.
    /// </summary>
    public static ErrorDetail? GetErrorDetail(this RpcException error)
    {
        if (error.Trailers.GetValueBytes("grpc-status-details-bin") is not { } bytes) return null;
        try
        {
            foreach (var packed in StatusDetails.Parser.ParseFrom(bytes).Details)
            {
                if (packed.TryUnpack(out ErrorDetail detail)) return detail;
            }
        }
        catch (InvalidProtocolBufferException)
        {
            // A garbled trailer must not hide the failure that it came with.
        }
        return null;
    }

    /// <summary>
    /// Follows a wait to its end, calling <paramref name="onProgress"/> in order.
    /// Cancelling stops the wait, and throws an RpcException with the code Cancelled.
    /// </summary>
    public static async Task<WaitResult> WaitForAsync(
        this UiService.UiServiceClient ui,
        WaitForRequest request,
        Action<WaitProgress>? onProgress = null,
        CancellationToken cancellationToken = default)
    {
        // Disposing the call also stops the wait if the callback throws.
        using var call = ui.WaitFor(request, cancellationToken: cancellationToken);
        WaitResult? result = null;
        while (await call.ResponseStream.MoveNext(cancellationToken).ConfigureAwait(false))
        {
            var message = call.ResponseStream.Current;
            if (message.Progress is { } progress) onProgress?.Invoke(progress);
            result ??= message.Result;
        }
        return result ?? throw Failure(StatusCode.Internal, "the wait ended without a result");
    }

    /// <summary>
    /// Returns the reply, or throws DataLoss if it is `malformed`, since its zero
    /// nodes say nothing about the screen.
    /// </summary>
    public static DumpResponse RequireWhole(this DumpResponse reply) =>
        reply.Malformed ? throw CutOff() : reply;

    /// <inheritdoc cref="RequireWhole(DumpResponse)"/>
    public static FindResponse RequireWhole(this FindResponse reply) =>
        reply.Malformed ? throw CutOff() : reply;

    private static RpcException CutOff() =>
        Failure(StatusCode.DataLoss, "the device's dump was cut off, so nothing was read");

    private static RpcException Failure(StatusCode code, string message) =>
        new(new Status(code, message));
}
