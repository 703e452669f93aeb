program modes
  use labels, only: print_label
  implicit none
  character(256) :: line
  integer :: i, unit, status

  select case (argument(1))
  case ('echo')
    do
      read (*, '(a)', iostat=status) line
      if (status /= 0) exit
      call print_label(trim(line))
    end do
  case ('devices')
    open (newunit=unit, file='/dev/stdin', action='read')
    read (unit, '(a)') line
    open (newunit=unit, file='/dev/stdout', action='write')
    write (unit, '(a)') trim(line)
  case ('args')
    print '(a)', (argument(i), i = 2, command_argument_count())
  case ('exit')
    print '(a)', ('0123456789', i = 1, 20000)
    stop 3, quiet=.true.
  case ('raise')
    print '(a)', 'before'
    error stop 'boom'
  case ('hang')
    print '(a)', 'before'
    call sleep(60)
  case ('hog')
    call hog
  case ('deep')
    line = argument(2)
    read (line, *) i
    print '(i0)', depth(i)
  case ('usual')
    call execute_command_line('TZ=Asia/Kolkata date -d @0 +%R | tr "\n" " "')
    open (newunit=unit, status='scratch')
    write (unit, '(a)') 'scratch'
    rewind (unit)
    read (unit, '(a)') line
    print '(f5.3, 1x, a)', sqrt(2.0), trim(line)
  end select

contains

  function argument(position) result(text)
    integer, intent(in) :: position
    character(:), allocatable :: text
    character(256) :: padded
    call get_command_argument(position, padded)
    text = trim(padded)
  end function

  recursive integer function depth(n) result(reached)
    integer, intent(in) :: n
    integer, volatile :: one
    one = 1
    reached = 0
    if (n > 0) reached = depth(n - 1)
    if (n > 0) reached = reached + one
  end function

  subroutine hog
    integer, pointer, volatile :: numbers(:)
    do
      allocate (numbers(2000000), source=1)
    end do
  end subroutine
end program
