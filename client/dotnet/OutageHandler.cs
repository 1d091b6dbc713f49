using System;
using System.IO;
using System.Net;
using System.Net.Http;
using System.Threading;
using System.Threading.Tasks;

namespace Uiwire;

// Grpc.Net.Client calls a failed handshake or ping Internal, and a slow connection Cancelled.
// This rethrows each as a plain IOException, which it calls Unavailable. An interceptor
// could not do that, since Connect returns the channel itself. What a write throws reaches the
// caller as it is, so `unavailable` makes gRPC's own exception for that.
internal sealed class OutageHandler(HttpMessageHandler inner, Func<IOException, Exception> unavailable)
    : DelegatingHandler(inner)
{
    // HTTP/2's PROTOCOL_ERROR, with which .NET closes a connection whose ping went unanswered.
    private const long ProtocolError = 1;

    protected override async Task<HttpResponseMessage> SendAsync(
        HttpRequestMessage request, CancellationToken cancellationToken)
    {
        if (request.Content is { } sent) request.Content = WithHeadersOf(sent, new RequestBody(sent, unavailable));
        try
        {
            var reply = await base.SendAsync(request, cancellationToken).ConfigureAwait(false);
            var body = await reply.Content.ReadAsStreamAsync(CancellationToken.None).ConfigureAwait(false);
            reply.Content = WithHeadersOf(reply.Content, new StreamContent(new Body(body, unavailable)));
            return reply;
        }
        catch (Exception error) when (!cancellationToken.IsCancellationRequested && AsOutage(error) is { } outage)
        {
            throw outage;
        }
    }

    private static IOException? AsOutage(Exception? error) => error switch
    {
        null => null,
        // Not kept as the cause, since its code would still decide the status.
        HttpProtocolException { ErrorCode: ProtocolError } => new("the service did not answer a ping, or broke the rules of HTTP/2"),
        OperationCanceledException { InnerException: TimeoutException } => new("connecting took too long", error),
        HttpRequestException
        {
            HttpRequestError: HttpRequestError.SecureConnectionError
                or HttpRequestError.ProxyTunnelError
                or HttpRequestError.VersionNegotiationError,
        } => new("could not connect", error),
        _ => AsOutage(error.InnerException),
    };

    // A connection that is cut counts too, but not a stream that the service has reset.
    private static IOException? AsWriteOutage(Exception error) =>
        AsOutage(error) ?? (error.GetBaseException() is HttpProtocolException ? null : error as IOException);

    private static HttpContent WithHeadersOf(HttpContent original, HttpContent wrapper)
    {
        foreach (var (name, values) in original.Headers) wrapper.Headers.TryAddWithoutValidation(name, values);
        return wrapper;
    }

    private sealed class RequestBody(HttpContent inner, Func<IOException, Exception> unavailable) : HttpContent
    {
        protected override Task SerializeToStreamAsync(Stream stream, TransportContext? context) =>
            SerializeToStreamAsync(stream, context, CancellationToken.None);

        protected override Task SerializeToStreamAsync(
            Stream stream, TransportContext? context, CancellationToken cancellationToken) =>
            inner.CopyToAsync(new Body(stream, unavailable), context, cancellationToken);

        protected override bool TryComputeLength(out long length)
        {
            length = inner.Headers.ContentLength ?? -1;
            return length >= 0;
        }

        protected override void Dispose(bool disposing)
        {
            if (disposing) inner.Dispose();
            base.Dispose(disposing);
        }
    }

    // A streaming call meets the failure in a read or a write, long after SendAsync.
    private sealed class Body(Stream inner, Func<IOException, Exception> unavailable) : Stream
    {
        public override bool CanRead => inner.CanRead;
        public override bool CanWrite => inner.CanWrite;
        public override bool CanSeek => false;
        public override long Length => throw new NotSupportedException();

        public override long Position
        {
            get => throw new NotSupportedException();
            set => throw new NotSupportedException();
        }

        public override async ValueTask<int> ReadAsync(Memory<byte> buffer, CancellationToken cancellationToken = default)
        {
            try
            {
                return await inner.ReadAsync(buffer, cancellationToken).ConfigureAwait(false);
            }
            catch (Exception error) when (AsOutage(error) is { } outage)
            {
                throw outage;
            }
        }

        public override async ValueTask WriteAsync(ReadOnlyMemory<byte> buffer, CancellationToken cancellationToken = default)
        {
            try
            {
                await inner.WriteAsync(buffer, cancellationToken).ConfigureAwait(false);
            }
            catch (Exception error) when (AsWriteOutage(error) is { } outage)
            {
                throw unavailable(outage);
            }
        }

        public override async Task FlushAsync(CancellationToken cancellationToken)
        {
            try
            {
                await inner.FlushAsync(cancellationToken).ConfigureAwait(false);
            }
            catch (Exception error) when (AsWriteOutage(error) is { } outage)
            {
                throw unavailable(outage);
            }
        }

        public override Task<int> ReadAsync(byte[] buffer, int offset, int count, CancellationToken cancellationToken) =>
            ReadAsync(buffer.AsMemory(offset, count), cancellationToken).AsTask();

        public override Task WriteAsync(byte[] buffer, int offset, int count, CancellationToken cancellationToken) =>
            WriteAsync(buffer.AsMemory(offset, count), cancellationToken).AsTask();

        // gRPC's blocking calls use the asynchronous methods too.
        public override int Read(byte[] buffer, int offset, int count) => inner.Read(buffer, offset, count);
        public override void Write(byte[] buffer, int offset, int count) => inner.Write(buffer, offset, count);
        public override void Flush() => inner.Flush();
        public override long Seek(long offset, SeekOrigin origin) => throw new NotSupportedException();
        public override void SetLength(long value) => throw new NotSupportedException();

        protected override void Dispose(bool disposing)
        {
            if (disposing) inner.Dispose();
            base.Dispose(disposing);
        }
    }
}
